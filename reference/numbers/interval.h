// Enclosures: sets of real numbers, with arithmetic that never loses a member.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "reference/numbers/dtype.h"

namespace tensorsift {

inline constexpr Wide kInfinity = std::numeric_limits<Wide>::infinity();
inline constexpr Wide kNaN = std::numeric_limits<Wide>::quiet_NaN();

// Orders -0 below +0, which lets an interval's ends say which zeros it allows.
inline bool below(Wide a, Wide b) {
  return a < b || (a == 0 && b == 0 && std::signbit(a) && !std::signbit(b));
}

struct Interval {
  Wide low = 0;
  Wide high = 0;
  bool has_numbers = true;  // If not, `low` and `high` mean nothing.
  bool may_be_nan = false;
  int32_t tape_node = -1;  // Where the gradient tape tracks this value, if it does.

  static Interval none() { return {0, 0, false, false}; }
  static Interval exactly(Wide x) {
    return std::isnan(x) ? Interval{0, 0, false, true} : Interval{x, x};
  }
  static Interval anything() { return {-kInfinity, kInfinity, true, true}; }
  // What an undefined result of this type may be.
  static Interval any_of(DType dtype) {
    return is_integral(dtype) ? Interval{info(dtype).lowest, info(dtype).highest} : anything();
  }

  // One value, or only NaN. Both zeros together are two values.
  bool is_point() const { return has_numbers ? !may_be_nan && !below(low, high) : true; }
  Wide point() const { return has_numbers ? low : kNaN; }
  bool is_finite() const {
    return has_numbers && !may_be_nan && std::isfinite(low) && std::isfinite(high);
  }
  bool contains(Wide x) const {
    return std::isnan(x) ? may_be_nan : has_numbers && !below(x, low) && !below(high, x);
  }
  bool may_be_zero() const { return has_numbers && low <= 0 && high >= 0; }
  bool may_be_nonzero() const { return may_be_nan || low != 0 || high != 0; }
  Wide magnitude() const { return std::max(std::abs(low), std::abs(high)); }

  void include(const Interval& other) {
    may_be_nan |= other.may_be_nan;
    if (!other.has_numbers) return;
    if (!has_numbers || below(other.low, low)) low = other.low;
    if (!has_numbers || below(high, other.high)) high = other.high;
    has_numbers = true;
  }
  void include(Wide x) { include(exactly(x)); }
};

// For results whose sign of zero is not promised.
inline Interval with_either_zero(Interval x) {
  if (x.low == 0) x.low = -0.0L;
  if (x.high == 0) x.high = 0.0L;
  return x;
}
// [0, 1], [0, 0] or [1, 1].
inline Interval truth(bool may_be_false, bool may_be_true) {
  return {may_be_false ? 0.0L : 1.0L, may_be_true ? 1.0L : 0.0L};
}

// The members at which a piecewise monotonic function can take its extremes: the ends, the zeros,
// the given turning points or poles, and NaN.
class CriticalPoints {
 public:
  explicit CriticalPoints(const Interval& x, std::span<const Wide> turning_points = {});
  const Wide* begin() const { return points_.data(); }
  const Wide* end() const { return points_.data() + count_; }

 private:
  std::array<Wide, 8> points_;
  int count_ = 0;
};

// The hull of `f`, from two numbers to an Interval, over the critical points of `a` and `b`.
template <typename F>
Interval over_corners(const Interval& a, const Interval& b, F f) {
  if (a.is_point() && b.is_point()) return f(a.point(), b.point());
  Interval hull = Interval::none();
  const CriticalPoints right(b);
  for (Wide x : CriticalPoints(a)) {
    for (Wide y : right) hull.include(f(x, y));
  }
  return hull;
}

// Each contains the unrounded result, and is a point whenever `Wide` holds that result.
Interval exact_sum(const Interval& a, const Interval& b);
Interval exact_product(const Interval& a, const Interval& b);
Interval exact_quotient(const Interval& a, const Interval& b);
Interval exact_root(const Interval& x);
inline Interval negated(const Interval& x) {
  return {-x.high, -x.low, x.has_numbers, x.may_be_nan};
}

// Adds what rounding to the float type `dtype` gives, directly or through wider types, and keeps
// the unrounded values: an implementation may do either.
inline Interval rounded_or_not(const Interval& x, DType dtype) {
  // Rounding keeps the sign, so the zeros need no care.
  Wide low = x.low;
  Wide high = x.high;
  const auto allow = [&](DType format) {
    low = std::min(low, round_to(low, format));
    high = std::max(high, round_to(high, format));
  };
  allow(DType::kFloat64);
  if (dtype != DType::kFloat64) allow(DType::kFloat32);
  if (is_half(dtype)) allow(dtype);
  return {low, high, x.has_numbers, x.may_be_nan, x.tape_node};
}
// Moves the ends out by `ulps` of `dtype`. Zeros and infinities stay, and so does the sign.
Interval widened(Interval x, Wide ulps, DType dtype);
Interval widened_absolutely(Interval x, Wide amount);
// Lets members below the normal range of `dtype` become zero.
inline Interval flushed_or_not(Interval x, DType dtype) {
  const Wide limit = info(dtype).smallest_normal;
  if (x.low > 0 && x.low < limit) x.low = 0.0L;
  if (x.high < 0 && x.high > -limit) x.high = -0.0L;
  return x;
}
// The members as they can appear in memory of type `dtype`.
inline Interval as_stored(Interval x, DType dtype) {
  if (is_integral(dtype)) return with_either_zero(x);
  x.low = round_to(x.low, component_of(dtype));
  x.high = round_to(x.high, component_of(dtype));
  return x;
}

}  // namespace tensorsift
