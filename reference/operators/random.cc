// Random operators. engine/ops/README.md defines their values.
#include "reference/operators/random.h"

#include <numbers>

namespace tensorsift {
namespace {

using Call = const Invocation&;

constexpr int64_t kMostDraws = 1 << 16;

Array sample_space(Call call, const Shape& shape) {
  require_modelled(size_of(shape) <= kMostDraws, "more than 2^16 random values");
  return call.result(shape);
}

// A bound as the result's dtype holds it.
double bound(Call call, int index) {
  const Interval value = as_stored(call.constant(index).real, call.dtype);
  if (value.low != value.high) throw Undecided("the bound of a distribution");
  require_modelled(value.is_finite(), "a bound that is not finite");
  return static_cast<double>(value.low);
}

// Both uniform operators end with the same parameters, from `min` at `first` on.
Value uniform(Call call, const Shape& shape, int first) {
  const double low = bound(call, first);
  const double high = bound(call, first + 1);
  require_modelled(low < high && std::isfinite(high - low), "an empty or endless range");
  const int64_t seed = call.arguments[first + 2].to_integer();
  const int64_t diagonal_length = call.integer(first + 3);
  const int64_t diagonal_stride = call.integer(first + 4) + 1;
  const Element diagonal_value = call.constant(first + 5);
  Array result = sample_space(call, shape);
  require_modelled(diagonal_length >= 0 && diagonal_stride > 0, "a negative diagonal");
  raise_unless((diagonal_length - 1) * diagonal_stride < result.size(), "a diagonal too long");

  const Draws draws(call, seed);
  for (int64_t i = 0, size = result.size(); i < size; ++i) {
    const auto fraction = static_cast<double>(draws.fraction(i, info(call.dtype).precision).low);
    const Wide value = round_to(std::fma(fraction, high - low, low), call.dtype);
    // A framework with its own generator may round a value up to `high`.
    result[i].real = with_either_zero(
        draws.are_known() ? Interval::exactly(value < high ? value : low) : Interval{low, high});
  }
  for (int64_t i = 0; i < diagonal_length; ++i) result[i * diagonal_stride] = diagonal_value;
  return draws.repeatable(std::move(result));
}

Value uniform_batch_size_like(Call call) {
  const Array& x = call.raw(0);
  Shape shape = call.integers(1);
  shape[call.dim(3, static_cast<int>(shape.size()))] = x.shape[call.dim(2, x.rank())];
  return uniform(call, shape, 4);
}

Value randint(Call call) {
  const int64_t low = call.arguments[0].to_integer();
  const int64_t high = call.arguments[1].to_integer();
  Array result = sample_space(call, call.mutable_integers(2));
  raise_unless(low < high, "an empty range");
  require_modelled(low >= info(call.dtype).lowest && high - 1 <= info(call.dtype).highest,
                   "a range beyond the dtype");
  const Draws draws(call, call.arguments[3].to_integer());
  for (int64_t i = 0, size = result.size(); i < size; ++i)
    result[i].real = draws.integer(i, low, high);
  return draws.repeatable(std::move(result));
}

Value exponential(Call call) {
  const Real rate = call.number(1);
  require_modelled(rate.is_finite() && rate.low > 0, "a rate that is not positive");
  Array result = sample_space(call, call.raw(0).shape);
  const Draws draws(call, 0);
  for (int64_t i = 0, size = result.size(); i < size; ++i) {
    const Real fraction = call.in(draws.fraction(i, info(call.dtype).precision));
    result[i].real =
        either_zero(draws.are_known() ? -log1p(-fraction) / rate
                                      : call.in(Interval{0, info(call.dtype).highest}));
  }
  return draws.repeatable(std::move(result));
}

Value random_seed(Call call) {
  Array result = call.result({1});
  call.flag(2);  // The device changes no value.
  const bool is_given = call.arguments[0].to_integer() != 0;
  result[0] = call.constant(0);
  if (!call.flag(1) && is_given) return Value::of(std::move(result));
  const Draws draws(call, 0);
  // Paddle takes 32 bits from the system, so they are neither positive nor repeatable.
  result[0].real =
      draws.are_known() ? draws.integer(0, 1, int64_t{1} << 31) : Interval::any_of(call.dtype);
  return Value::of(std::move(result));
}

Operator random_row(std::string name, std::vector<Parameter> parameters, DTypeSet accepts,
                    Value (*evaluate)(Call)) {
  return {.name = std::move(name),
          .parameters = std::move(parameters),
          .accepts = accepts,
          .result = Result::kSame,
          .evaluate = evaluate,
          .is_random = true};
}

std::vector<Parameter> before_uniform(std::vector<Parameter> parameters) {
  parameters.insert(parameters.end(), {{"min", Role::kRangeStart, Value::real(-1)},
                                       {"max", Role::kRangeEnd, Value::real(1)},
                                       kSeed,
                                       {"diag_num", Role::kRareCount, Value::integer(0)},
                                       {"diag_step", Role::kRareCount, Value::integer(0)},
                                       {"diag_val", Role::kNumber, Value::real(1)},
                                       {"dtype", Role::kDType}});
  return parameters;
}

}  // namespace

Draws::Draws(const Invocation& call, int64_t seed) : stream_{static_cast<uint64_t>(seed)} {
  require_modelled(call.generator != nullptr, "a random operator outside a call");
  are_known_ = call.generator->is_promised;
  if (seed != 0) return;
  stream_ = call.generator->next;
  ++call.generator->next.number;
}

Interval Draws::fraction(int64_t index, int bits) const {
  const Wide step = std::ldexp(1.0L, -bits);
  if (!are_known_) return {0, 1 - step};
  return Interval::exactly(step * static_cast<Wide>(stream_.word(index) >> (64 - bits)));
}

Interval Draws::integer(int64_t index, int64_t low, int64_t high) const {
  if (!are_known_) return {static_cast<Wide>(low), static_cast<Wide>(high - 1)};
  const auto count = static_cast<__uint128_t>(__int128_t{high} - low);
  const auto offset = static_cast<__int128_t>((count * stream_.word(index)) >> 64);
  return Interval::exactly(static_cast<int64_t>(low + offset));
}

Interval Draws::normal() const {
  // No generator that works from 64-bit fractions gets further from the mean.
  constexpr Wide kFarthest = 14;
  if (!are_known_) return {-kFarthest, kFarthest};
  const Arithmetic in{DType::kFloat64};
  const int bits = info(in.dtype).precision;
  const Real radius = sqrt(-2 * log1p(-in(fraction(0, bits))));
  return radius * cos(2 * std::numbers::pi_v<Wide> * in(fraction(1, bits)));
}

Value Draws::repeatable(Array result) const {
  result.storage->repeats_eager = !are_known_;
  return Value::of(std::move(result));
}

Rows random_operators() {
  const Parameter shape = {"shape", Role::kMutableShape};
  const Parameter dtype = {"dtype", Role::kDType};
  return {
      random_row("uniform", before_uniform({shape}), kFloats,
                 [](Call call) { return uniform(call, call.mutable_integers(0), 1); }),
      random_row("uniform_random_batch_size_like",
                 before_uniform({kX,
                                 {"shape", Role::kSizes},
                                 {"input_dim", Role::kDim, Value::integer(0)},
                                 {"output_dim", Role::kDim, Value::integer(0)}}),
                 kFloats, uniform_batch_size_like),
      random_row("randint",
                 {{"low", Role::kRangeStart}, {"high", Role::kRangeEnd}, shape, kSeed, dtype},
                 {DType::kInt32, DType::kInt64}, randint),
      random_row("exponential", {kX, {"lam", Role::kPositive, Value::real(1)}}, kFloats,
                 exponential),
      random_row("random_seed",
                 {kSeed,
                  {"deterministic", Role::kFlag, Value::boolean(false)},
                  {"force_cpu", Role::kFlag, Value::boolean(false)}},
                 {DType::kInt32}, random_seed),
  };
}

}  // namespace tensorsift
