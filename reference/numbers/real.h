// A real or integer number as a framework computes it. Each operation gives every result that a
// correct implementation may, and notes its derivative.
#pragma once

#include <span>

#include "reference/numbers/narrow.h"
#include "reference/numbers/tape.h"

namespace tensorsift {

// The gradient at an exact tie of a maximum, and so at the kink of `abs` or `relu`.
enum class AtTies : uint8_t { kAnyShare, kEvenShares, kNoShare };

// How far a library function (exp, sin, pow, ...) may be from the true value.
struct Accuracy {
  // SLEEF, the vector library of PyTorch and Paddle, states 1 or 3.5 ULP; CUDA's manual up to 4.
  Wide ulps = 4;
  Wide absolute = 0;  // In units of the format's epsilon.
  // Further ULP for each unit of the result's logarithm, where it is exp of a rounded value.
  Wide ulps_per_log = 0;
  Wide longest_chain = 0;  // A whole power up to this may be as inexact as so many products.
  bool divides_scalars_exactly = false;  // A scalar is not multiplied by a tensor's reciprocal.
  bool keeps_scalars_wide = false;       // A Python scalar is not rounded to 16 bits first.
  bool flushes_bfloat16 = false;         // As a processor's instructions for it do.
  AtTies at_ties = AtTies::kAnyShare;
};

struct Real;

// The setting of one operator's computation.
struct Arithmetic {
  DType dtype;  // Never complex: complex numbers are pairs of Real.
  Accuracy accuracy;
  bool flushes_denormals = false;
  Tape* tape = nullptr;
  bool may_use_reciprocal = true;

  Real operator()(const Interval& value) const;
  // A constant, which an implementation may or may not round to `dtype`.
  Real operator()(Wide constant) const;
  // The result of one basic operation whose unrounded value is in `exact`.
  Real rounded(const Interval& exact) const;
  Real rounded(const Narrow& exact) const;
  // The result of a library function.
  Real approximated(const Interval& exact) const;
  Real approximated(const Narrow& exact) const;
  Real undefined() const;

  // `x` on the quick path, if it and the dtype can take that.
  std::optional<Narrow> quick(const Interval& x) const {
    return has_quick_path(dtype) ? narrowed(x) : std::nullopt;
  }
  // float16 is computed in float32, in which its denormals are normal.
  bool flushes() const { return flushes_denormals && is_float(dtype) && dtype != DType::kFloat16; }
};

struct Real : Interval {
  const Arithmetic* in = nullptr;

  bool is_tracked() const { return tape_node >= 0; }
  bool is_integer() const { return is_integral(in->dtype); }
  // The same value with no gradient flowing through it.
  Real detached() const { return {{low, high, has_numbers, may_be_nan}, in}; }
  // The two's complement bits of an integer point.
  uint64_t bits() const { return static_cast<uint64_t>(static_cast<int64_t>(low)); }
};

inline Real Arithmetic::operator()(const Interval& value) const {
  return {flushes() ? flushed_or_not(value, dtype) : value, this};
}

// Gives `result` a place on the tape, as a function of the inputs with these partial derivatives.
Real derived(Real result, const Real& input, const Interval& partial);
Real derived(Real result, const Real& a, const Interval& a_partial, const Real& b,
             const Interval& b_partial);

Real operator+(const Real& a, const Real& b);
Real operator-(const Real& a, const Real& b);
Real operator*(const Real& a, const Real& b);
Real operator/(const Real& a, const Real& b);
Real operator-(const Real& x);
inline Real operator+(const Real& a, Wide b) { return a + (*a.in)(b); }
inline Real operator-(const Real& a, Wide b) { return a - (*a.in)(b); }
inline Real operator*(const Real& a, Wide b) { return a * (*a.in)(b); }
inline Real operator/(const Real& a, Wide b) { return a / (*a.in)(b); }
inline Real operator+(Wide a, const Real& b) { return (*b.in)(a) + b; }
inline Real operator-(Wide a, const Real& b) { return (*b.in)(a)-b; }
inline Real operator*(Wide a, const Real& b) { return (*b.in)(a)*b; }
inline Real operator/(Wide a, const Real& b) { return (*b.in)(a) / b; }

Real abs(const Real& x);
Real square(const Real& x);
Real sqrt(const Real& x);
// NaN wins, and either zero may win a tie of zeros.
Real max(const Real& a, const Real& b);
// Whether they are one number, in an operator whose gradient is specified there.
bool is_a_specified_tie(const Real& a, const Real& b);
Real min(const Real& a, const Real& b);
// In any order and grouping.
Real sum(const Arithmetic& in, std::span<const Real> terms);
Real product(const Arithmetic& in, std::span<const Real> factors);

// Truth values, as `truth` gives them.
inline Interval both(const Interval& a, const Interval& b) {
  return truth(a.low == 0 || b.low == 0, a.high != 0 && b.high != 0);
}
inline Interval either(const Interval& a, const Interval& b) {
  return truth(a.low == 0 && b.low == 0, a.high != 0 || b.high != 0);
}
inline Interval less(const Interval& a, const Interval& b) {
  const bool ordered = a.has_numbers && b.has_numbers;
  return truth(a.may_be_nan || b.may_be_nan || a.high >= b.low, ordered && a.low < b.high);
}
inline Interval less_or_equal(const Interval& a, const Interval& b) {
  const bool ordered = a.has_numbers && b.has_numbers;
  return truth(a.may_be_nan || b.may_be_nan || a.high > b.low, ordered && a.low <= b.high);
}
inline Interval equal(const Interval& a, const Interval& b) {
  return both(less_or_equal(a, b), less_or_equal(b, a));
}
inline Interval is_nan(const Interval& x) { return truth(x.has_numbers, x.may_be_nan); }
inline Interval is_nonzero(const Interval& x) { return truth(x.may_be_zero(), x.may_be_nonzero()); }
inline Interval is_false(const Interval& condition) {
  return {1 - condition.high, 1 - condition.low};
}
Real select(const Interval& condition, const Real& if_true, const Real& if_false);

// Adds the accuracy budget to a formula, which a framework may arrange in another way.
Real loosened(const Real& x);
Real either_zero(Real x);
// Whether `x` is zero or a denormal that may be taken for zero.
bool is_negligible(const Real& x);

}  // namespace tensorsift
