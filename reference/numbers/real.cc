#include "reference/numbers/real.h"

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

}  // namespace

Real Arithmetic::approximated(const Interval& exact) const {
  // 16-bit floats go through the float32 function. Vector libraries flush tiny results.
  const DType format = is_half(dtype) ? DType::kFloat32 : dtype;
  Wide ulps = accuracy.ulps;
  if (accuracy.ulps_per_log > 0 && exact.has_numbers) {
    const auto size = [&](Wide x) {
      return std::abs(
          std::log(std::clamp(std::abs(x), info(format).smallest_normal, info(format).highest)));
    };
    ulps += accuracy.ulps_per_log * std::max(size(exact.low), size(exact.high));
  }
  Interval near = flushed_or_not(widened(exact, ulps, format), format);
  // A flushed result may lose its sign too.
  if (near.may_be_zero() && exact.magnitude() != 0) near = with_either_zero(near);
  return rounded(widened_absolutely(near, accuracy.absolute * info(format).epsilon));
}

Real Arithmetic::undefined() const { return {Interval::any_of(dtype), this}; }

Real derived(Real result, const Real& input, const Interval& partial) {
  result.tape_node = -1;
  if (!input.is_tracked()) return result;
  result.in->tape->track(result, result.in->dtype);
  result.in->tape->depend(input, partial);
  return result;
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
  if (in.may_use_reciprocal) exact.include(exact_product(a, reciprocal));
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
  if (x.is_tracked() && is_a_specified_tie(x, -x.detached())) return derived((*x.in)(size), x, {});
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

bool is_a_specified_tie(const Real& a, const Real& b) {
  return a.in->accuracy.at_ties != AtTies::kAnyShare && equal(a, b).low != 0;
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
  if (is_a_specified_tie(a, b)) {
    const Interval share =
        Interval::exactly(a.in->accuracy.at_ties == AtTies::kEvenShares ? 0.5 : 0);
    return derived((*a.in)(larger), a, share, b, share);
  }
  // At any other tie, any share of the gradient may go to either side.
  return derived((*a.in)(larger), a, truth(a.low <= b.high, a.high >= b.low), b,
                 truth(b.low <= a.high, b.high >= a.low));
}

Real min(const Real& a, const Real& b) {
  if (a.is_integer()) return (*a.in)(Interval{std::min(a.low, b.low), std::min(a.high, b.high)});
  return -max(-a, -b);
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
