// Operators that give a value for each prefix of a lane. Each prefix may be grouped in any way.
#include "reference/operators/lanes.h"

namespace tensorsift {
namespace {

// Each prefix is worked out afresh, which takes time quadratic in the length.
constexpr int64_t kLongestLane = 2048;

Operator scan(std::string name, DTypeSet accepts, Result result,
              Real (*of_prefix)(const Arithmetic&, Lane)) {
  return {std::move(name), {kX, kDim}, accepts, result, [of_prefix](const Invocation& call) {
            const Array x = call.operand(0);
            const int axis = call.dim(1, x.rank());
            require_modelled(x.shape[axis] <= kLongestLane, "a scan over more than 2048 elements");
            return Value::of(map_lanes(call, x, axis, x.shape[axis], call.dtype, [&](Lane lane) {
              std::vector<Real> prefixes(lane.size());
              for (size_t i = 0; i < lane.size(); ++i)
                prefixes[i] = of_prefix(call.in, lane.first(i + 1));
              return prefixes;
            }));
          }};
}

// May be a chain of two-element steps, each of which errs on its own.
Real running_log_sum_exp(const Arithmetic& in, Lane prefix) {
  const Real total = log_sum_exp(in, prefix);
  if (!total.is_finite()) return total;
  const Wide error =
      prefix.size() * in.accuracy.ulps * info(in.dtype).epsilon * (1 + total.magnitude());
  return derived(in.rounded(widened_absolutely(total, error)), total, Interval::exactly(1));
}

Value difference(const Invocation& call) {
  const Array x = call.operand(0);
  const int axis = call.dim(1, x.rank());
  require_modelled(x.shape[axis] > 0, "differences of no elements");
  return Value::of(map_lanes(call, x, axis, x.shape[axis] - 1, call.dtype, [](Lane lane) {
    std::vector<Real> steps;
    for (size_t i = 1; i < lane.size(); ++i) steps.push_back(lane[i] - lane[i - 1]);
    return steps;
  }));
}

}  // namespace

Rows scan_operators() {
  using enum Result;
  return {
      scan("cumsum", kReals, kWidened, sum),
      scan("cumprod", kReals, kWidened, product),
      scan("cummax", kReals, kSame,
           [](const Arithmetic&, Lane prefix) { return extreme_of(prefix, Extreme::kGreatest); }),
      scan("cummin", kReals, kSame,
           [](const Arithmetic&, Lane prefix) { return extreme_of(prefix, Extreme::kLeast); }),
      scan("logcumsumexp", kFloats, kSame, running_log_sum_exp),
      {"diff", {kX, kDim}, kSignedReals, kSame, difference},
  };
}

}  // namespace tensorsift
