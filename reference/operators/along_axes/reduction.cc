// Operators that give one value per lane.
#include "reference/operators/along_axes/lanes.h"

namespace tensorsift {
namespace {

using Reducer = std::function<Interval(const Invocation&, Lane)>;
using ComplexReducer = std::function<Complex(const Arithmetic&, std::span<const Complex>)>;

Array reduce(const Invocation& call, DType dtype, const Reducer& reducer,
             const ComplexReducer& complex = nullptr) {
  const Array x = call.operand(0);
  const Lanes lanes(x.shape, call.dims(1, x.rank()));
  Array result = Array::zeros(dtype, lanes.reduced_shape(call.flag(2)));
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    result[lane] = is_complex(call.dtype)
                       ? complex(call.in, lanes.read_complex(call.in, x, lane)).element()
                       : Element{reducer(call, lanes.read(call.in, x, lane))};
  }
  return result;
}

Operator reduction(std::string name, Role axes, DTypeSet accepts, Result result, Reducer reducer,
                   ComplexReducer complex = nullptr) {
  return {std::move(name),
          {kX, {"dim", axes, Value{}}, kKeepDim},
          complex ? accepts | kComplexes : accepts,
          result,
          [reducer = std::move(reducer), complex = std::move(complex)](const Invocation& call) {
            return Value::of(reduce(call, call.result_dtype, reducer, complex));
          }};
}

// Frameworks refuse an extreme over an empty axis even where there are no lanes.
Operator of_some_elements(Operator row) {
  row.evaluate = [evaluate = std::move(row.evaluate)](const Invocation& call) {
    require_modelled(call.raw(0).size() > 0, "an extreme of an empty tensor");
    return evaluate(call);
  };
  return row;
}

Reducer extreme_value(Extreme extreme) {
  return [extreme](const Invocation&, Lane lane) { return extreme_of(lane, extreme); };
}

// Ties that are taken two at a time would get uneven shares of the gradient.
Reducer extreme_with_shares(Extreme extreme) {
  return [extreme](const Invocation& call, Lane lane) -> Interval {
    if (call.in.accuracy.at_ties != AtTies::kEvenShares || call.in.tape == nullptr)
      return extreme_of(lane, extreme);
    Arithmetic open = call.in;
    open.accuracy.at_ties = AtTies::kAnyShare;
    const Real found = extreme_of(each(lane, [&open](In x) { return open(x); }), extreme);
    std::vector<Real> ties;
    for (const Real& x : lane) {
      if (equal(x, found).high == 0) continue;
      if (!is_a_specified_tie(x, found)) return found;
      ties.push_back(x);
    }
    if (ties.empty()) return found;
    // The others get 0 times the incoming gradient, which is NaN if that is infinite.
    return derived(found, sum(call.in, ties), Interval::exactly(1.0L / std::ssize(ties)), found,
                   Interval::exactly(0));
  };
}

Reducer extreme_position(Extreme extreme) {
  return [extreme](const Invocation&, Lane lane) {
    return positions_of(lane, extreme_of(lane, extreme));
  };
}

Operator extreme_with_position(std::string name, Extreme extreme) {
  return of_some_elements(
      {std::move(name),
       {kX, kDim, kKeepDim},
       kReals,
       Result::kSame,
       [extreme](const Invocation& call) {
         require_modelled(call.given(1), "a position along no axis");
         return Value::tuple({Value::of(reduce(call, call.dtype, extreme_value(extreme))),
                              Value::of(reduce(call, DType::kInt64, extreme_position(extreme)))});
       }});
}

Interval count_nonzero(Lane lane) {
  Interval count;
  for (const Real& x : lane) count = exact_sum(count, is_nonzero(x));
  return count;
}

Real variance(const Invocation& call, Lane lane) {
  require_modelled(lane.size() > 1, "a variance of fewer than two elements");
  return either_zero(squared_deviations(call.in, lane) / static_cast<Wide>(lane.size() - 1));
}

Real euclidean_norm(const Invocation& call, Lane lane) {
  return either_zero(loosened(sqrt(sum(call.in, each(lane, square)))));
}

Complex complex_mean(const Arithmetic& in, std::span<const Complex> lane) {
  return complex_sum(in, lane) / Complex{in(static_cast<Wide>(lane.size())), in(0)};
}

}  // namespace

Rows reduction_operators() {
  using enum Result;
  using enum Extreme;
  using Call = const Invocation&;
  constexpr Role kOne = Role::kDim;
  constexpr Role kSeveral = Role::kDims;
  return {
      reduction(
          "sum", kSeveral, kReals, kWidened,
          [](Call call, Lane lane) { return sum(call.in, lane); }, complex_sum),
      reduction("nansum", kSeveral, kFloats, kSame,
                [](Call call, Lane lane) {
                  return sum(call.in, each(lane, [&](In x) {
                               Real number = x;
                               number.may_be_nan = false;
                               return select(is_nan(x), call.in(0), number);
                             }));
                }),
      reduction("prod", kOne, kReals, kWidened,
                [](Call call, Lane lane) { return product(call.in, lane); }),
      reduction(
          "mean", kSeveral, kFloats, kSame,
          [](Call call, Lane lane) { return mean_of(call.in, lane); }, complex_mean),
      reduction("var", kSeveral, kFloats, kSame, variance),
      reduction(
          "std", kSeveral, kFloats, kSame,
          [](Call call, Lane lane) { return either_zero(loosened(sqrt(variance(call, lane)))); }),
      reduction("norm", kSeveral, kFloats, kSame, euclidean_norm),
      reduction("any", kOne, kReals, kBool,
                [](Call, Lane lane) { return is_nonzero(count_nonzero(lane)); }),
      reduction("all", kOne, kReals, kBool,
                [](Call, Lane lane) {
                  return equal(count_nonzero(lane), Interval::exactly(lane.size()));
                }),
      reduction("count_nonzero", kOne, kReals, kIndex,
                [](Call, Lane lane) { return count_nonzero(lane); }),
      of_some_elements(reduction("logsumexp", kSeveral, kFloats, kSame,
                                 [](Call call, Lane lane) { return log_sum_exp(call.in, lane); })),
      of_some_elements(reduction("amax", kSeveral, kReals, kSame, extreme_with_shares(kGreatest))),
      of_some_elements(reduction("amin", kSeveral, kReals, kSame, extreme_with_shares(kLeast))),
      of_some_elements(
          reduction("argmax", kOne, kSignedReals, kIndex, extreme_position(kGreatest))),
      of_some_elements(reduction("argmin", kOne, kSignedReals, kIndex, extreme_position(kLeast))),
      extreme_with_position("max_with_index", kGreatest),
      extreme_with_position("min_with_index", kLeast),
  };
}

}  // namespace tensorsift
