#include "reference/real.h"

#include <algorithm>

namespace tensorsift {
namespace {

const Interval kOne = Interval::exactly(1);

// `exact` is the unbounded result, and `bits` the wrapped one if the operands are points.
Real wrapped(const Real& a, const Real& b, const Interval& exact, uint64_t bits) {
  const Arithmetic& in = *a.in;
  if (a.is_point() && b.is_point()) return in(Interval::exactly(wrap_to(bits, in.dtype)));
  if (in.dtype == DType::kBool) return in(is_nonzero(exact));
  const bool fits = exact.low >= info(in.dtype).lowest && exact.high <= info(in.dtype).highest;
  return fits ? in(Interval{exact.low + 0.0L, exact.high + 0.0L}) : in.undefined();
}

// The largest power of two of which `x` is a multiple.
Wide quantum_of(Wide x) {
  int exponent = 0;
  const auto significand =
      static_cast<uint64_t>(std::ldexp(std::frexp(std::abs(x), &exponent), 64));
  return std::ldexp(1.0L, exponent - 64 + __builtin_ctzll(significand));
}

// Whether every partial sum, in any order, is a number of the format.
bool sums_exactly(std::span<const Real> terms, Wide magnitude, const DTypeInfo& format) {
  Wide quantum = kInfinity;
  for (const Real& term : terms) {
    if (term.low != term.high) return false;
    if (std::isfinite(term.low) && term.low != 0) quantum = std::min(quantum, quantum_of(term.low));
  }
  return magnitude <= 2 * quantum / format.epsilon && quantum >= format.smallest_normal;
}

}  // namespace

Real Arithmetic::operator()(const Interval& value) const {
  // float16 is computed in float32, in which its denormals are normal.
  const bool flush = flushes_denormals && is_float(dtype) && dtype != DType::kFloat16;
  return {flush ? flushed_or_not(value, dtype) : value, this};
}

Real Arithmetic::operator()(Wide constant) const { return rounded(Interval::exactly(constant)); }

Real Arithmetic::rounded(const Interval& exact) const {
  Real result = (*this)(is_integral(dtype) ? exact : rounded_or_not(exact, dtype));
  result.tape_node = -1;
  return result;
}

Real Arithmetic::approximated(const Interval& exact) const {
  // 16-bit floats go through the float32 function. Vector libraries flush tiny results.
  const DType format = is_half(dtype) ? DType::kFloat32 : dtype;
  Interval near = flushed_or_not(widened(exact, accuracy.ulps, format), format);
  // A flushed result may lose its sign too.
  if (near.may_be_zero() && exact.magnitude() != 0) near = with_either_zero(near);
  return rounded(widened_absolutely(near, accuracy.absolute * info(format).epsilon));
}

Real Arithmetic::undefined() const { return {Interval::any_of(dtype), this}; }

Real Real::detached() const {
  Real copy = *this;
  copy.tape_node = -1;
  return copy;
}

Real derived(Real result, const Real& input, const Interval& partial) {
  return derived(result, input, partial, input.detached(), partial);
}

Real derived(Real result, const Real& a, const Interval& a_partial, const Real& b,
             const Interval& b_partial) {
  result.tape_node = -1;
  if (!a.is_tracked() && !b.is_tracked()) return result;
  Tape& tape = *result.in->tape;
  tape.track(result, result.in->dtype);
  if (a.is_tracked()) tape.depend(a, a_partial);
  if (b.is_tracked()) tape.depend(b, b_partial);
  return result;
}

Real operator+(const Real& a, const Real& b) {
  const Interval exact = exact_sum(a, b);
  if (a.is_integer()) return wrapped(a, b, exact, a.bits() + b.bits());
  return derived(a.in->rounded(exact), a, kOne, b, kOne);
}

Real operator-(const Real& a, const Real& b) {
  const Interval exact = exact_sum(a, negated(b));
  if (a.is_integer()) return wrapped(a, b, exact, a.bits() - b.bits());
  return derived(a.in->rounded(exact), a, kOne, b, negated(kOne));
}

Real operator*(const Real& a, const Real& b) {
  const Interval exact = exact_product(a, b);
  if (a.is_integer()) return wrapped(a, b, exact, a.bits() * b.bits());
  return derived(a.in->rounded(exact), a, b, b, a);
}

Real operator/(const Real& a, const Real& b) {
  const Arithmetic& in = *a.in;
  Interval exact = exact_quotient(a, b);
  // Multiplying by the rounded reciprocal is a common way to divide.
  const Interval reciprocal = in.rounded(exact_quotient(kOne, b));
  exact.include(exact_product(a, reciprocal));
  const Real quotient = in.rounded(exact);
  if (!a.is_tracked() && !b.is_tracked()) return quotient;
  return derived(quotient, a, reciprocal, b, negated(exact_product(quotient, reciprocal)));
}

Real operator-(const Real& x) {
  if (x.is_integer()) return 0 - x;
  return derived((*x.in)(negated(x)), x, negated(kOne));
}

Real abs(const Real& x) {
  Interval size = Interval::none();
  for (Wide point : CriticalPoints(x)) size.include(std::abs(point));
  if (x.is_integer()) return wrapped(x, x, size, x.low < 0 ? 0 - x.bits() : x.bits());
  return derived((*x.in)(size), x, {x.low > 0 ? 1.0L : -1.0L, x.high < 0 ? -1.0L : 1.0L});
}

Real square(const Real& x) {
  if (x.is_integer()) return x * x;
  const Real size = abs(x.detached());
  return derived(size * size, x, exact_sum(x, x));
}

Real sqrt(const Real& x) {
  const Real root = x.in->rounded(exact_root(x));
  if (!x.is_tracked()) return root;
  return derived(root, x, exact_quotient(Interval::exactly(0.5), root));
}

Real max(const Real& a, const Real& b) {
  Interval larger = {std::max(a.low, b.low), std::max(a.high, b.high),
                     a.has_numbers && b.has_numbers, a.may_be_nan || b.may_be_nan};
  if (!a.is_integer() && a.may_be_zero() && b.may_be_zero()) larger = with_either_zero(larger);
  // Where denormals compare as zero, either may win, and be passed on as it is.
  if (a.in->flushes_denormals && is_negligible(a) && is_negligible(b)) {
    larger.include(a);
    larger.include(b);
  }
  // At a tie, any share of the gradient may go to either side.
  return derived((*a.in)(larger), a, truth(a.low <= b.high, a.high >= b.low), b,
                 truth(b.low <= a.high, b.high >= a.low));
}

Real min(const Real& a, const Real& b) {
  if (a.is_integer()) return (*a.in)(Interval{std::min(a.low, b.low), std::min(a.high, b.high)});
  return -max(-a, -b);
}

Real sum(const Arithmetic& in, std::span<const Real> terms) {
  if (is_integral(in.dtype)) {
    Real total = in(0);
    for (const Real& term : terms) total = total + term;
    return total;
  }
  Interval exact;
  Wide positive = 0;
  Wide negative = 0;
  for (const Real& term : terms) {
    exact = exact_sum(exact, term);
    if (!term.has_numbers) continue;
    positive += std::max<Wide>(std::isfinite(term.high) ? term.high : term.low, 0);
    negative += std::max<Wide>(std::isfinite(term.low) ? -term.low : -term.high, 0);
  }
  const DTypeInfo& format = info(in.dtype);
  // Each of the n - 1 additions errs by at most half an ULP of a partial sum (Jeannerod and Rump).
  const Wide additions = terms.empty() ? 0 : terms.size() - 1;
  const Wide error =
      std::isfinite(positive + negative) && !sums_exactly(terms, positive + negative, format)
          ? additions * format.epsilon / 2 * (positive + negative)
          : 0;
  exact = widened_absolutely(exact, error);
  if (in.flushes_denormals && error > 0) {
    exact = widened_absolutely(exact, additions * format.smallest_normal);
  }
  // A partial sum may overflow although the total does not.
  const bool may_overflow = positive + error > format.highest;
  const bool may_underflow = negative + error > format.highest;
  if (exact.has_numbers) {
    if (may_overflow && exact.high > -kInfinity) exact.include(kInfinity);
    if (may_underflow && exact.low < kInfinity) exact.include(-kInfinity);
    exact.may_be_nan |=
        (may_overflow || exact.high == kInfinity) && (may_underflow || exact.low == -kInfinity);
  }
  Real total = in.rounded(with_either_zero(exact));
  if (std::ranges::any_of(terms, &Real::is_tracked)) {
    in.tape->track(total, in.dtype);
    for (const Real& term : terms) {
      if (term.is_tracked()) in.tape->depend(term, kOne);
    }
  }
  return total;
}

Real product(const Arithmetic& in, std::span<const Real> factors) {
  Real result = in(1);
  for (const Real& factor : factors) result = result * factor;
  if (is_integral(in.dtype)) return result;
  // The largest and the smallest partial product of any order.
  Wide largest = 1;
  Wide smallest = 1;
  for (const Real& factor : factors) {
    const Real size = abs(factor.detached());
    if (std::isinf(size.low)) continue;  // It has the same effect in any order.
    if (size.high > 1)
      largest *= std::isfinite(size.high) ? size.high : std::max<Wide>(size.low, 1);
    if (size.high > 0 && size.low < 1)
      smallest *= size.low > 0 ? size.low : std::min<Wide>(size.high, 1);
  }
  const DTypeInfo& format = info(in.dtype);
  const bool in_range = 2 * largest < format.highest && smallest > 2 * format.smallest_normal;
  if (factors.size() <= 2 || !result.has_numbers || (in_range && result.is_point())) return result;
  if (!in_range) return derived(in.undefined(), result, kOne);
  return derived(in.rounded(widened(result, factors.size(), in.dtype)), result, kOne);
}

Interval less(const Interval& a, const Interval& b) {
  const bool ordered = a.has_numbers && b.has_numbers;
  return truth(a.may_be_nan || b.may_be_nan || a.high >= b.low, ordered && a.low < b.high);
}

Interval less_or_equal(const Interval& a, const Interval& b) {
  const bool ordered = a.has_numbers && b.has_numbers;
  return truth(a.may_be_nan || b.may_be_nan || a.high > b.low, ordered && a.low <= b.high);
}

Interval equal(const Interval& a, const Interval& b) {
  return both(less_or_equal(a, b), less_or_equal(b, a));
}

Interval is_nan(const Interval& x) { return truth(x.has_numbers, x.may_be_nan); }
Interval is_nonzero(const Interval& x) { return truth(x.may_be_zero(), x.may_be_nonzero()); }

Interval both(const Interval& a, const Interval& b) {
  return truth(a.low == 0 || b.low == 0, a.high != 0 && b.high != 0);
}

Interval either(const Interval& a, const Interval& b) {
  return truth(a.low == 0 && b.low == 0, a.high != 0 || b.high != 0);
}

Real select(const Interval& condition, const Real& if_true, const Real& if_false) {
  if (condition.low != 0) return if_true;
  if (condition.high == 0) return if_false;
  Real hull = if_true;
  hull.include(if_false);
  return derived(hull, if_true, condition, if_false, condition);
}

Real loosened(const Real& x) { return derived(x.in->approximated(x), x, kOne); }

bool is_negligible(const Real& x) {
  return x.may_be_zero() && x.magnitude() < info(x.in->dtype).smallest_normal;
}

Real either_zero(Real x) {
  if (!x.is_integer()) static_cast<Interval&>(x) = with_either_zero(x);
  return x;
}

}  // namespace tensorsift
