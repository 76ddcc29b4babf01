#include "reference/interval.h"

#include <algorithm>

namespace tensorsift {
namespace {

// `rounded` misses the true result by an amount with the sign of `error`.
Interval around(Wide rounded, Wide error) {
  if (error > 0) return {rounded, std::nextafter(rounded, kInfinity)};
  if (error < 0) return {std::nextafter(rounded, -kInfinity), rounded};
  return Interval::exactly(rounded);
}

// Dekker's method: the exact value of a * b - product. It is far quicker than a software FMA.
Wide product_error(Wide a, Wide b, Wide product) {
  constexpr Wide kSplitter = (1ULL << ((std::numeric_limits<Wide>::digits + 1) / 2)) + 1.0L;
  const auto high_half = [](Wide x) {
    const Wide scaled = kSplitter * x;
    return scaled - (scaled - x);
  };
  const Wide a_high = high_half(a);
  const Wide b_high = high_half(b);
  const Wide a_low = a - a_high;
  const Wide b_low = b - b_high;
  return ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low;
}

bool is_ordinary(Wide x) { return x != 0 && std::isfinite(x); }

}  // namespace

Interval Interval::any_of(DType dtype) {
  return is_integral(dtype) ? Interval{info(dtype).lowest, info(dtype).highest} : anything();
}

void Interval::include(const Interval& other) {
  may_be_nan |= other.may_be_nan;
  if (!other.has_numbers) return;
  if (!has_numbers || below(other.low, low)) low = other.low;
  if (!has_numbers || below(high, other.high)) high = other.high;
  has_numbers = true;
}

Interval with_either_zero(Interval x) {
  if (x.low == 0) x.low = -0.0L;
  if (x.high == 0) x.high = 0.0L;
  return x;
}

Interval truth(bool may_be_false, bool may_be_true) {
  return {may_be_false ? 0.0L : 1.0L, may_be_true ? 1.0L : 0.0L};
}

CriticalPoints::CriticalPoints(const Interval& x, std::span<const Wide> turning_points) {
  if (x.may_be_nan) points_[count_++] = kNaN;
  if (!x.has_numbers) return;
  points_[count_++] = x.low;
  if (!below(x.low, x.high)) return;
  points_[count_++] = x.high;
  const auto add_if_inside = [&](Wide point) {
    if (below(x.low, point) && below(point, x.high)) points_.at(count_++) = point;
  };
  add_if_inside(-0.0L);
  add_if_inside(0.0L);
  std::ranges::for_each(turning_points, add_if_inside);
}

Interval exact_sum(const Interval& a, const Interval& b) {
  return over_corners(a, b, [](Wide x, Wide y) {
    const Wide sum = x + y;
    if (!std::isfinite(sum)) return Interval::exactly(sum);
    const Wide y_part = sum - x;
    return around(sum, (x - (sum - y_part)) + (y - y_part));
  });
}

Interval exact_product(const Interval& a, const Interval& b) {
  return over_corners(a, b, [](Wide x, Wide y) {
    const Wide product = x * y;
    return around(product, is_ordinary(product) ? product_error(x, y, product) : 0);
  });
}

Interval exact_quotient(const Interval& a, const Interval& b) {
  return over_corners(a, b, [](Wide x, Wide y) {
    const Wide quotient = x / y;
    if (!is_ordinary(quotient)) return Interval::exactly(quotient);
    const Wide back = quotient * y;
    return around(quotient, ((x - back) - product_error(quotient, y, back)) / y);
  });
}

Interval exact_root(const Interval& x) {
  Interval hull = Interval::none();
  for (Wide point : CriticalPoints(x)) {
    const Wide root = std::sqrt(point);
    const Wide back = root * root;
    hull.include(
        around(root, is_ordinary(root) ? (point - back) - product_error(root, root, back) : 0));
  }
  return hull;
}

Interval negated(const Interval& x) { return {-x.high, -x.low, x.has_numbers, x.may_be_nan}; }

Interval rounded_or_not(Interval x, DType dtype) {
  const auto allow = [&x](DType format) {
    const Wide low = round_to(x.low, format);
    const Wide high = x.low == x.high && x.low != 0 ? low : round_to(x.high, format);
    if (below(low, x.low)) x.low = low;
    if (below(x.high, high)) x.high = high;
  };
  allow(DType::kFloat64);
  if (dtype != DType::kFloat64) allow(DType::kFloat32);
  if (is_half(dtype)) allow(dtype);
  return x;
}

Interval widened(Interval x, Wide ulps, DType dtype) {
  const DTypeInfo& format = info(dtype);
  const auto moved = [&](Wide end, Wide direction) {
    if (!is_ordinary(end)) return end;
    const Wide gap = std::max(std::abs(end), format.smallest_normal) * format.epsilon;
    const Wide result = end + direction * ulps * gap;
    return std::signbit(result) == std::signbit(end) ? result : std::copysign(0.0L, end);
  };
  x.low = moved(x.low, -1);
  x.high = moved(x.high, 1);
  return x;
}

Interval widened_absolutely(Interval x, Wide amount) {
  if (amount == 0) return x;
  x.low -= amount;
  x.high += amount;
  return with_either_zero(x);
}

Interval flushed_or_not(Interval x, DType dtype) {
  const Wide limit = info(dtype).smallest_normal;
  if (x.low > 0 && x.low < limit) x.low = 0.0L;
  if (x.high < 0 && x.high > -limit) x.high = -0.0L;
  return x;
}

Interval as_stored(Interval x, DType dtype) {
  if (is_integral(dtype)) return with_either_zero(x);
  x.low = round_to(x.low, component_of(dtype));
  x.high = round_to(x.high, component_of(dtype));
  return x;
}

}  // namespace tensorsift
