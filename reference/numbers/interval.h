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
template <typename Number>
bool below(Number a, Number b) {
  return a < b || (a == 0 && b == 0 && std::signbit(a) && !std::signbit(b));
}

// The ends are Wide, or double on the quick path of narrow.h.
template <typename Number>
struct Enclosure {
  static constexpr Number kEndless = std::numeric_limits<Number>::infinity();

  Number low = 0;
  Number high = 0;
  bool has_numbers = true;  // If not, `low` and `high` mean nothing.
  bool may_be_nan = false;
  int32_t tape_node = -1;  // Where the gradient tape tracks this value, if it does.

  static Enclosure none() { return {0, 0, false, false}; }
  static Enclosure exactly(Number x) {
    return std::isnan(x) ? Enclosure{0, 0, false, true} : Enclosure{x, x};
  }
  static Enclosure anything() { return {-kEndless, kEndless, true, true}; }
  // What an undefined result of this type may be.
  static Enclosure any_of(DType dtype) {
    return is_integral(dtype) ? Enclosure{info(dtype).lowest, info(dtype).highest} : anything();
  }

  // One value, or only NaN. Both zeros together are two values.
  bool is_point() const { return has_numbers ? !may_be_nan && !below(low, high) : true; }
  Number point() const { return has_numbers ? low : std::numeric_limits<Number>::quiet_NaN(); }
  bool is_finite() const {
    return has_numbers && !may_be_nan && std::isfinite(low) && std::isfinite(high);
  }
  bool contains(Number x) const {
    return std::isnan(x) ? may_be_nan : has_numbers && !below(x, low) && !below(high, x);
  }
  bool may_be_zero() const { return has_numbers && low <= 0 && high >= 0; }
  bool may_be_nonzero() const { return may_be_nan || low != 0 || high != 0; }
  Number magnitude() const { return std::max(std::abs(low), std::abs(high)); }

  void include(const Enclosure& other) {
    may_be_nan |= other.may_be_nan;
    if (!other.has_numbers) return;
    if (!has_numbers || below(other.low, low)) low = other.low;
    if (!has_numbers || below(high, other.high)) high = other.high;
    has_numbers = true;
  }
  void include(Number x) { include(exactly(x)); }
};

using Interval = Enclosure<Wide>;

// For results whose sign of zero is not promised.
template <typename Number = Wide>
Enclosure<Number> with_either_zero(Enclosure<Number> x) {
  if (x.low == 0) x.low = -0.0;
  if (x.high == 0) x.high = 0.0;
  return x;
}
// [0, 1], [0, 0] or [1, 1].
inline Interval truth(bool may_be_false, bool may_be_true) {
  return {may_be_false ? 0.0L : 1.0L, may_be_true ? 1.0L : 0.0L};
}

// The members at which a piecewise monotonic function can take its extremes: the ends, the zeros,
// the given turning points or poles, and NaN.
template <typename Number>
class CriticalPoints {
 public:
  explicit CriticalPoints(const Enclosure<Number>& x, std::span<const Wide> turning_points = {}) {
    if (x.may_be_nan) points_[count_++] = std::numeric_limits<Number>::quiet_NaN();
    if (!x.has_numbers) return;
    points_[count_++] = x.low;
    if (!below(x.low, x.high)) return;
    points_[count_++] = x.high;
    const auto add_if_inside = [&](Number point) {
      if (below(x.low, point) && below(point, x.high)) points_.at(count_++) = point;
    };
    add_if_inside(-0.0);
    add_if_inside(0.0);
    std::ranges::for_each(turning_points, add_if_inside);
  }
  const Number* begin() const { return points_.data(); }
  const Number* end() const { return points_.data() + count_; }

 private:
  std::array<Number, 8> points_;
  int count_ = 0;
};

// The hull of `f`, from two numbers to an enclosure, over the critical points of `a` and `b`.
template <typename Number, typename F>
Enclosure<Number> over_corners(const Enclosure<Number>& a, const Enclosure<Number>& b, F f) {
  if (a.is_point() && b.is_point()) return f(a.point(), b.point());
  auto hull = Enclosure<Number>::none();
  const CriticalPoints right(b);
  for (Number x : CriticalPoints(a)) {
    for (Number y : right) hull.include(f(x, y));
  }
  return hull;
}

// Each contains the unrounded result, and is a point whenever `Number` holds that result.
template <typename Number>
Enclosure<Number> exact_sum(const Enclosure<Number>& a, const Enclosure<Number>& b);
template <typename Number>
Enclosure<Number> exact_product(const Enclosure<Number>& a, const Enclosure<Number>& b);
template <typename Number>
Enclosure<Number> exact_quotient(const Enclosure<Number>& a, const Enclosure<Number>& b);
template <typename Number>
Enclosure<Number> exact_root(const Enclosure<Number>& x);
template <typename Number>
Enclosure<Number> negated(const Enclosure<Number>& x) {
  return {-x.high, -x.low, x.has_numbers, x.may_be_nan};
}

// Adds what rounding to the float type `dtype` gives, directly or through wider types, and keeps
// the unrounded values: an implementation may do either.
template <typename Number>
Enclosure<Number> rounded_or_not(Enclosure<Number> x, DType dtype) {
  // Rounding keeps the sign, so the zeros need no care.
  const auto allow = [&x](DType format) {
    x.low = std::min(x.low, round_to<Number>(x.low, format));
    x.high = std::max(x.high, round_to<Number>(x.high, format));
  };
  allow(DType::kFloat64);
  if (dtype != DType::kFloat64) allow(DType::kFloat32);
  if (is_half(dtype)) allow(dtype);
  return x;
}
// Moves the ends out by `ulps` of `dtype`. Zeros and infinities stay, and so does the sign.
template <typename Number>
Enclosure<Number> widened(Enclosure<Number> x, std::type_identity_t<Number> ulps, DType dtype) {
  const Number smallest = info(dtype).smallest_normal;
  const Number epsilon = info(dtype).epsilon;
  const auto moved = [&](Number end, Number direction) {
    if (end == 0 || !std::isfinite(end)) return end;
    const Number result = end + direction * ulps * (std::max(std::abs(end), smallest) * epsilon);
    return std::signbit(result) == std::signbit(end) ? result : end * 0;
  };
  x.low = moved(x.low, -1);
  x.high = moved(x.high, 1);
  return x;
}
template <typename Number>
Enclosure<Number> widened_absolutely(Enclosure<Number> x, std::type_identity_t<Number> amount) {
  if (amount == 0) return x;
  x.low -= amount;
  x.high += amount;
  return with_either_zero(x);
}
// Lets members below the normal range of `dtype` become zero.
template <typename Number>
Enclosure<Number> flushed_or_not(Enclosure<Number> x, DType dtype) {
  const Number limit = info(dtype).smallest_normal;
  if (x.low > 0 && x.low < limit) x.low = 0.0;
  if (x.high < 0 && x.high > -limit) x.high = -0.0;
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
