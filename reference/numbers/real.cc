#include "reference/numbers/real.h"

#include <algorithm>
#include <functional>

namespace tensorsift {
namespace {

const Interval kOne = Interval::exactly(1);

// `exact` gives the unbounded result, and `bits` the wrapped one if the operands are points.
Real wrapped(const Real& a, const Real& b, const auto& exact, const auto& bits) {
  const Arithmetic& in = *a.in;
  if (a.is_point() && b.is_point()) {
    const Wide result = wrap_to(bits(a.bits(), b.bits()), in.dtype);
    return {{result, result}, &in};
  }
  const Interval hull = exact(a, b);
  if (in.dtype == DType::kBool) return in(is_nonzero(hull));
  const bool fits = hull.low >= info(in.dtype).lowest && hull.high <= info(in.dtype).highest;
  return fits ? in(Interval{hull.low + 0.0L, hull.high + 0.0L}) : in.undefined();
}

template <typename Number>
Enclosure<Number> after_rounding(const Enclosure<Number>& exact, const Arithmetic& in) {
  const Enclosure<Number> rounded = rounded_or_not(exact, in.dtype);
  return in.flushes() ? flushed_or_not(rounded, in.dtype) : rounded;
}

template <typename Number>
Real untracked(const Enclosure<Number>& x, const Arithmetic& in) {
  return {{x.low, x.high, x.has_numbers, x.may_be_nan}, &in};
}

template <typename Number>
Enclosure<Number> within_accuracy(const Enclosure<Number>& exact, const Arithmetic& in) {
  // 16-bit floats go through the float32 function. Vector libraries flush tiny results.
  const DType format = is_half(in.dtype) ? DType::kFloat32 : in.dtype;
  Number ulps = in.accuracy.ulps;
  if (in.accuracy.ulps_per_log > 0 && exact.has_numbers) {
    const auto size = [&](Number x) {
      return std::abs(std::log(
          std::clamp<Number>(std::abs(x), info(format).smallest_normal, info(format).highest)));
    };
    ulps += in.accuracy.ulps_per_log * std::max(size(exact.low), size(exact.high));
  }
  Enclosure<Number> near = flushed_or_not(widened(exact, ulps, format), format);
  // A flushed result may lose its sign too.
  if (near.may_be_zero() && exact.magnitude() != 0) near = with_either_zero(near);
  return widened_absolutely(near, in.accuracy.absolute * info(format).epsilon);
}

// One basic operation on floats. `exact` gives its unrounded value.
Real basic(const Real& a, const Real& b, const auto& exact) {
  const Arithmetic& in = *a.in;
  const std::optional<Narrow> x = in.quick(a);
  const std::optional<Narrow> y = x ? narrowed(b) : std::nullopt;
  return y ? in.rounded(exact(*x, *y)) : in.rounded(exact(a, b));
}

bool is_either_tracked(const Real& a, const Real& b) { return a.is_tracked() || b.is_tracked(); }

}  // namespace

Real Arithmetic::operator()(Wide constant) const {
  const auto single = static_cast<float>(constant);
  if (dtype == DType::kFloat32 && single == constant && !flushes_denormals)
    return {{constant, constant}, this};
  return rounded(Interval::exactly(constant));
}

Real Arithmetic::rounded(const Interval& exact) const {
  if (is_integral(dtype)) return untracked(exact, *this);
  const std::optional<Narrow> narrow = quick(exact);
  return narrow ? rounded(*narrow) : untracked(after_rounding(exact, *this), *this);
}

Real Arithmetic::rounded(const Narrow& exact) const {
  return untracked(after_rounding(exact, *this), *this);
}

Real Arithmetic::approximated(const Interval& exact) const {
  const std::optional<Narrow> narrow = quick(exact);
  return narrow ? approximated(*narrow) : rounded(within_accuracy(exact, *this));
}

Real Arithmetic::approximated(const Narrow& exact) const {
  return rounded(within_accuracy(exact, *this));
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
  const auto exact = [](const auto& x, const auto& y) { return exact_sum(x, y); };
  if (a.is_integer()) return wrapped(a, b, exact, std::plus());
  if (!is_either_tracked(a, b)) return basic(a, b, exact);
  return derived(basic(a, b, exact), a, kOne, b, kOne);
}

Real operator-(const Real& a, const Real& b) {
  const auto exact = [](const auto& x, const auto& y) { return exact_sum(x, negated(y)); };
  if (a.is_integer()) return wrapped(a, b, exact, std::minus());
  if (!is_either_tracked(a, b)) return basic(a, b, exact);
  return derived(basic(a, b, exact), a, kOne, b, negated(kOne));
}

Real operator*(const Real& a, const Real& b) {
  const auto exact = [](const auto& x, const auto& y) { return exact_product(x, y); };
  if (a.is_integer()) return wrapped(a, b, exact, std::multiplies());
  if (!is_either_tracked(a, b)) return basic(a, b, exact);
  return derived(basic(a, b, exact), a, b, b, a);
}

Real operator/(const Real& a, const Real& b) {
  const Arithmetic& in = *a.in;
  const auto reciprocal_of = [&in](const auto& y) {
    return after_rounding(exact_quotient({1, 1}, y), in);
  };
  const auto exact = [&](const auto& x, const auto& y) {
    auto hull = exact_quotient(x, y);
    // Multiplying by the rounded reciprocal is a common way to divide.
    if (in.may_use_reciprocal) hull.include(exact_product(x, reciprocal_of(y)));
    return hull;
  };
  if (!is_either_tracked(a, b)) return basic(a, b, exact);
  const Real quotient = basic(a, b, exact);
  const Interval reciprocal = reciprocal_of(b);
  return derived(quotient, a, reciprocal, b, negated(exact_product(quotient, reciprocal)));
}

Real operator-(const Real& x) {
  if (x.is_integer()) return 0 - x;
  if (!x.is_tracked()) return (*x.in)(negated(x));
  return derived((*x.in)(negated(x)), x, negated(kOne));
}

Real abs(const Real& x) {
  const Interval size = {x.may_be_zero() ? 0 : std::min(std::abs(x.low), std::abs(x.high)),
                         x.magnitude(), x.has_numbers, x.may_be_nan};
  if (x.is_integer()) {
    return wrapped(
        x, x, [&size](const Real&, const Real&) { return size; },
        [&x](uint64_t bits, uint64_t) { return x.low < 0 ? 0 - bits : bits; });
  }
  if (!x.is_tracked()) return (*x.in)(size);
  if (is_a_specified_tie(x, -x.detached())) return derived((*x.in)(size), x, {});
  return derived((*x.in)(size), x, {x.low > 0 ? 1.0L : -1.0L, x.high < 0 ? -1.0L : 1.0L});
}

Real square(const Real& x) {
  if (x.is_integer()) return x * x;
  const Real size = abs(x.detached());
  return x.is_tracked() ? derived(size * size, x, exact_sum(x, x)) : size * size;
}

Real sqrt(const Real& x) {
  const std::optional<Narrow> narrow = x.in->quick(x);
  const Real root = narrow ? x.in->rounded(exact_root(*narrow)) : x.in->rounded(exact_root(x));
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
  if (!is_either_tracked(a, b)) return (*a.in)(larger);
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
