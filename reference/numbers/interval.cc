#include "reference/numbers/interval.h"

#include <algorithm>

namespace tensorsift {
namespace {

// A result, which misses the true one by an amount with the sign of `error`.
template <typename Number>
struct Rounded {
  Number value;
  Number error;

  // Taking just over half an ULP away gives the number before (Rump). The direction of the error
  // is a toss-up, so it costs less to multiply by it than to branch on it.
  Number floor() const {
    constexpr Number kEpsilon = std::numeric_limits<Number>::epsilon();
    static constexpr std::array<Number, 2> kSteps = {0, kEpsilon / 2 * (1 + kEpsilon)};
    return std::isinf(value) ? value : value - std::abs(value) * kSteps[error < 0];
  }
  Number ceiling() const { return -Rounded{-value, -error}.floor(); }
  Enclosure<Number> enclosure() const {
    if (std::isnan(value)) return Enclosure<Number>::exactly(value);
    return {floor(), ceiling()};
  }
};

// Dekker's method: the exact value of a * b - product. It is far quicker than a software FMA.
template <typename Number>
Number product_error(Number a, Number b, Number product) {
  constexpr Number kSplitter = (1ULL << ((std::numeric_limits<Number>::digits + 1) / 2)) + 1;
  const auto high_half = [](Number x) {
    const Number scaled = kSplitter * x;
    return scaled - (scaled - x);
  };
  const Number a_high = high_half(a);
  const Number b_high = high_half(b);
  const Number a_low = a - a_high;
  const Number b_low = b - b_high;
  return ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low;
}

bool is_ordinary(auto x) { return x != 0 && std::isfinite(x); }

template <typename Number>
Rounded<Number> sum_of(Number x, Number y) {
  const Number sum = x + y;
  // On Intel's x87, each step on an infinity or a NaN takes hundreds of cycles.
  if (!std::isfinite(sum)) return {sum, 0};
  const Number y_part = sum - x;
  return {sum, (x - (sum - y_part)) + (y - y_part)};
}

template <typename Number>
Rounded<Number> product_of(Number x, Number y) {
  const Number product = x * y;
  return {product, is_ordinary(product) ? product_error(x, y, product) : 0};
}

template <typename Number>
Rounded<Number> quotient_of(Number x, Number y) {
  const Number quotient = x / y;
  if (!is_ordinary(quotient)) return {quotient, 0};
  const Number back = quotient * y;
  const Number rest = (x - back) - product_error(quotient, y, back);
  return {quotient, y < 0 ? -rest : rest};
}

bool is_bounded(const auto& x) {
  return x.has_numbers && std::isfinite(x.low) && std::isfinite(x.high);
}

// Whether it is bounded and lies on one side of zero, which makes a product monotonic in it.
bool is_one_sided(const auto& x) { return is_bounded(x) && (x.low > 0 || x.high < 0); }

template <typename Number, Rounded<Number> (*kOperation)(Number, Number)>
Enclosure<Number> product_or_quotient(const Enclosure<Number>& a, const Enclosure<Number>& b) {
  if (!is_one_sided(a) || !is_one_sided(b))
    return over_corners(a, b, [](Number x, Number y) { return kOperation(x, y).enclosure(); });
  const bool may_be_nan = a.may_be_nan || b.may_be_nan;
  if (a.low == a.high && b.low == b.high) {
    const Rounded<Number> result = kOperation(a.low, b.low);
    return {result.floor(), result.ceiling(), true, may_be_nan};
  }
  // Only two of the corners count.
  const Number x_low = std::abs(a.low), x_high = std::abs(a.high);
  const Number y_low = std::abs(b.low), y_high = std::abs(b.high);
  Number shrinks = std::min(y_low, y_high);
  Number grows = std::max(y_low, y_high);
  if (kOperation == quotient_of<Number>) std::swap(shrinks, grows);
  const Number least = kOperation(std::min(x_low, x_high), shrinks).floor();
  const Number most = kOperation(std::max(x_low, x_high), grows).ceiling();
  if ((a.low > 0) == (b.low > 0)) return {least, most, true, may_be_nan};
  return {-most, -least, true, may_be_nan};
}

}  // namespace

template <typename Number>
Enclosure<Number> exact_sum(const Enclosure<Number>& a, const Enclosure<Number>& b) {
  if (is_bounded(a) && is_bounded(b)) {
    return {sum_of(a.low, b.low).floor(), sum_of(a.high, b.high).ceiling(), true,
            a.may_be_nan || b.may_be_nan};
  }
  return over_corners(a, b, [](Number x, Number y) { return sum_of(x, y).enclosure(); });
}

template <typename Number>
Enclosure<Number> exact_product(const Enclosure<Number>& a, const Enclosure<Number>& b) {
  return product_or_quotient<Number, product_of>(a, b);
}

template <typename Number>
Enclosure<Number> exact_quotient(const Enclosure<Number>& a, const Enclosure<Number>& b) {
  return product_or_quotient<Number, quotient_of>(a, b);
}

template <typename Number>
Enclosure<Number> exact_root(const Enclosure<Number>& x) {
  auto hull = Enclosure<Number>::none();
  for (Number point : CriticalPoints(x)) {
    const Number root = std::sqrt(point);
    const Number back = root * root;
    const Number error = is_ordinary(root) ? (point - back) - product_error(root, root, back) : 0;
    hull.include(Rounded<Number>{root, error}.enclosure());
  }
  return hull;
}

template Interval exact_sum(const Interval&, const Interval&);
template Interval exact_product(const Interval&, const Interval&);
template Interval exact_quotient(const Interval&, const Interval&);
template Interval exact_root(const Interval&);
template Enclosure<double> exact_sum(const Enclosure<double>&, const Enclosure<double>&);
template Enclosure<double> exact_product(const Enclosure<double>&, const Enclosure<double>&);
template Enclosure<double> exact_quotient(const Enclosure<double>&, const Enclosure<double>&);
template Enclosure<double> exact_root(const Enclosure<double>&);

}  // namespace tensorsift
