#include "reference/numbers/interval.h"

#include <algorithm>

namespace tensorsift {
namespace {

// A result, which misses the true one by an amount with the sign of `error`.
struct Rounded {
  Wide value;
  Wide error;

  // Taking just over half an ULP away gives the number before (Rump). The direction of the error
  // is a toss-up, so it costs less to multiply by it than to branch on it.
  Wide floor() const {
    constexpr Wide kEpsilon = std::numeric_limits<Wide>::epsilon();
    static constexpr std::array<Wide, 2> kSteps = {0, kEpsilon / 2 * (1 + kEpsilon)};
    return std::isinf(value) ? value : value - std::abs(value) * kSteps[error < 0];
  }
  Wide ceiling() const { return -Rounded{-value, -error}.floor(); }
  Interval enclosure() const {
    return std::isnan(value) ? Interval::exactly(value) : Interval{floor(), ceiling()};
  }
};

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

Rounded sum_of(Wide x, Wide y) {
  const Wide sum = x + y;
  // On Intel's x87, each step on an infinity or a NaN takes hundreds of cycles.
  if (!std::isfinite(sum)) return {sum, 0};
  const Wide y_part = sum - x;
  return {sum, (x - (sum - y_part)) + (y - y_part)};
}

Rounded product_of(Wide x, Wide y) {
  const Wide product = x * y;
  return {product, is_ordinary(product) ? product_error(x, y, product) : 0};
}

Rounded quotient_of(Wide x, Wide y) {
  const Wide quotient = x / y;
  if (!is_ordinary(quotient)) return {quotient, 0};
  const Wide back = quotient * y;
  return {quotient, ((x - back) - product_error(quotient, y, back)) / y};
}

bool is_bounded(const Interval& x) {
  return x.has_numbers && std::isfinite(x.low) && std::isfinite(x.high);
}

// Whether it is bounded and lies on one side of zero, which makes a product monotonic in it.
bool is_one_sided(const Interval& x) { return is_bounded(x) && (x.low > 0 || x.high < 0); }

// The hull of a product or a quotient of one-sided intervals takes only two of the corners.
template <Rounded (*kOperation)(Wide, Wide)>
Interval over_one_side(const Interval& a, const Interval& b) {
  const bool may_be_nan = a.may_be_nan || b.may_be_nan;
  if (a.low == a.high && b.low == b.high) {
    const Rounded result = kOperation(a.low, b.low);
    return {result.floor(), result.ceiling(), true, may_be_nan};
  }
  const Wide x_low = std::abs(a.low), x_high = std::abs(a.high);
  const Wide y_low = std::abs(b.low), y_high = std::abs(b.high);
  Wide shrinks = std::min(y_low, y_high);
  Wide grows = std::max(y_low, y_high);
  if (kOperation == quotient_of) std::swap(shrinks, grows);
  const Wide least = kOperation(std::min(x_low, x_high), shrinks).floor();
  const Wide most = kOperation(std::max(x_low, x_high), grows).ceiling();
  return (a.low > 0) == (b.low > 0) ? Interval{least, most, true, may_be_nan}
                                    : Interval{-most, -least, true, may_be_nan};
}

}  // namespace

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
  if (is_bounded(a) && is_bounded(b)) {
    return {sum_of(a.low, b.low).floor(), sum_of(a.high, b.high).ceiling(), true,
            a.may_be_nan || b.may_be_nan};
  }
  return over_corners(a, b, [](Wide x, Wide y) { return sum_of(x, y).enclosure(); });
}

Interval exact_product(const Interval& a, const Interval& b) {
  if (is_one_sided(a) && is_one_sided(b)) return over_one_side<product_of>(a, b);
  return over_corners(a, b, [](Wide x, Wide y) { return product_of(x, y).enclosure(); });
}

Interval exact_quotient(const Interval& a, const Interval& b) {
  if (is_one_sided(a) && is_one_sided(b)) return over_one_side<quotient_of>(a, b);
  return over_corners(a, b, [](Wide x, Wide y) { return quotient_of(x, y).enclosure(); });
}

Interval exact_root(const Interval& x) {
  Interval hull = Interval::none();
  for (Wide point : CriticalPoints(x)) {
    const Wide root = std::sqrt(point);
    const Wide back = root * root;
    hull.include(
        Rounded{root, is_ordinary(root) ? (point - back) - product_error(root, root, back) : 0}
            .enclosure());
  }
  return hull;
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

}  // namespace tensorsift
