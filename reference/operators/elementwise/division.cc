// Whole quotients and remainders. They are exact on exact operands: 1.0 // 0.1 is 9.
#include <numeric>

#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {
namespace {

enum class Toward { kZero, kMinusInfinity };

// Dividing the lowest integer by -1 overflows, and nothing divides by zero.
bool is_undefined(In x, In y) {
  return x.is_integer() &&
         (y.may_be_zero() || (x.low == info(x.in->dtype).lowest && x.low < 0 && y.contains(-1)));
}

Wide remainder_of(Wide x, Wide y, Toward toward) {
  const Wide rest = std::fmod(x, y);
  return toward == Toward::kMinusInfinity && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

Wide quotient_of(Wide x, Wide y, Toward toward) {
  if (y == 0) return x / y;
  const Wide rest = std::fmod(x, y);
  const Wide whole = std::rint((x - rest) / y);
  return toward == Toward::kMinusInfinity && rest != 0 && (rest < 0) != (y < 0) ? whole - 1 : whole;
}

// The hull of the whole quotients of every member of `x` and `y`.
Interval whole_quotients(In x, In y, Toward toward) {
  Interval hull = over_corners(
      x, y, [toward](Wide a, Wide b) { return Interval::exactly(quotient_of(a, b, toward)); });
  // At an infinite end the quotient is NaN, which hides those of the finite members beside it.
  const bool unbounded = (!x.is_point() && !x.is_finite()) || (!y.is_point() && y.may_be_zero());
  return unbounded ? Interval::anything() : hull;
}

Real whole_quotient(In x, In y, Toward toward) {
  const Arithmetic& in = *x.in;
  if (is_undefined(x, y)) return in.undefined();
  Interval whole = whole_quotients(x, y, toward);
  if (x.is_integer()) return in(Interval{whole.low + 0.0L, whole.high + 0.0L});
  // The exact method rounds twice, which shows once whole numbers get sparse in the format.
  if (whole.magnitude() * info(in.dtype).epsilon >= 0.25L) {
    whole = widened_absolutely(widened(whole, 2, in.dtype), 1);
  }
  return derived(in.rounded(with_either_zero(whole)), x, {}, y, {});
}

Real remainder(In x, In y, Toward toward) {
  const Arithmetic& in = *x.in;
  if (is_undefined(x, y)) return in.undefined();
  const Interval whole = whole_quotients(x, y, toward);
  Interval rest = over_corners(x, y, [toward](Wide a, Wide b) {
    const Wide truncated = std::fmod(a, b);
    const bool shifts = remainder_of(a, b, toward) != truncated && !std::isnan(truncated);
    return shifts ? exact_sum(Interval::exactly(truncated), Interval::exactly(b))
                  : Interval::exactly(truncated);
  });
  // Between two quotients the remainder sweeps its whole range.
  if (!(x.is_point() && y.is_point()) &&
      !(whole.is_finite() && whole.low == whole.high && whole.magnitude() < 0x1p60L)) {
    const Interval& sign = toward == Toward::kZero ? x : y;
    rest.include({sign.low < 0 ? -y.magnitude() : 0, sign.high > 0 ? y.magnitude() : 0});
  }
  if (x.is_integer()) return in(Interval{rest.low + 0.0L, rest.high + 0.0L});
  // A denormal that compares as zero needs no shift, and is passed on as it is.
  if (in.flushes_denormals && is_negligible(x)) rest.include(x);
  const Real result = in.rounded(with_either_zero(rest));
  if (!y.is_tracked()) return derived(result, x, Interval::exactly(1));
  // The derivative by the divisor is a whole quotient, which may come from a rounded division.
  const Real ratio = x.detached() / y.detached();
  Interval slope = whole_quotient(x.detached(), y.detached(), toward);
  slope.include(toward == Toward::kZero ? trunc(ratio) : floor(ratio));
  return derived(result, x, Interval::exactly(1), y, negated(slope));
}

// The magnitude of the lowest integer does not fit its type.
bool has_magnitudes(In x, In y) {
  const DTypeInfo& format = info(x.in->dtype);
  return x.is_point() && y.is_point() && x.magnitude() <= format.highest &&
         y.magnitude() <= format.highest;
}

Real greatest_common_divisor(In x, In y) {
  if (!has_magnitudes(x, y)) return x.in->undefined();
  return (*x.in)(std::gcd(static_cast<int64_t>(x.low), static_cast<int64_t>(y.low)));
}

Real least_common_multiple(In x, In y) {
  if (!has_magnitudes(x, y)) return x.in->undefined();
  const Wide divisor = greatest_common_divisor(x, y).low;
  const Wide multiple = divisor == 0 ? 0 : std::abs(x.low / divisor * y.low);
  return multiple <= info(x.in->dtype).highest ? (*x.in)(multiple) : x.in->undefined();
}

}  // namespace

Rows division_operators() {
  using enum Result;
  using enum Toward;
  const std::vector<Parameter> tensor_first = {kX, {"y", Role::kOperand}};
  return {
      elementwise("floor_divide", kOperands, kSignedReals, kSame,
                  [](In x, In y) { return whole_quotient(x, y, kMinusInfinity); }),
      elementwise("remainder", kOperands, kSignedReals, kSame,
                  [](In x, In y) { return remainder(x, y, kMinusInfinity); }),
      // On floats this one is defined as a rounded division, truncated.
      elementwise(
          "trunc_divide", tensor_first, kSignedReals, kSame,
          [](In x, In y) { return x.is_integer() ? whole_quotient(x, y, kZero) : trunc(x / y); }),
      elementwise("fmod", tensor_first, kSignedReals, kSame,
                  [](In x, In y) { return remainder(x, y, kZero); }),
      elementwise("gcd", kPeers, kIntegers, kSame, greatest_common_divisor),
      elementwise("lcm", kPeers, kIntegers, kSame, least_common_multiple),
  };
}

}  // namespace tensorsift
