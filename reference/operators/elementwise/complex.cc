#include "reference/operators/elementwise/complex.h"

#include "reference/numbers/functions.h"

namespace tensorsift {
namespace {

bool is_finite(const Complex& z) { return z.real.is_finite() && z.imag.is_finite(); }

Wide norm_bound(const Complex& z) { return z.real.magnitude() + z.imag.magnitude(); }

// Whether the textbook formulas, which square their operands, stay in range.
bool can_be_squared(const Complex& z) {
  const DTypeInfo& format = info(z.real.in->dtype);
  const Wide squared = norm_bound(z) * norm_bound(z);
  return is_finite(z) && squared < format.highest / 4 &&
         (squared == 0 || squared > format.smallest_normal / format.epsilon);
}

Complex undefined(const Complex& like) {
  return {like.real.in->undefined(), like.real.in->undefined()};
}

Complex settled(const Real& real, const Real& imag) {
  const Complex z = {either_zero(real), either_zero(imag)};
  return is_finite(z) ? z : undefined(z);
}

// Complex division and functions are accurate relative to the modulus, not to each component.
Complex within_modulus(const Complex& z) {
  if (!is_finite(z)) return undefined(z);
  const Arithmetic& in = *z.real.in;
  const DTypeInfo& format = info(in.dtype);
  const Wide error = in.accuracy.ulps * format.epsilon * norm_bound(z) + format.smallest_normal;
  return settled(in.rounded(widened_absolutely(z.real, error)),
                 in.rounded(widened_absolutely(z.imag, error)));
}

}  // namespace

Complex operator+(const Complex& a, const Complex& b) {
  return settled(a.real + b.real, a.imag + b.imag);
}

Complex operator-(const Complex& a, const Complex& b) {
  return settled(a.real - b.real, a.imag - b.imag);
}

Complex operator-(const Complex& z) { return {either_zero(-z.real), either_zero(-z.imag)}; }

Complex operator*(const Complex& a, const Complex& b) {
  return settled(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real);
}

Complex operator/(const Complex& a, const Complex& b) {
  if (!can_be_squared(a) || !can_be_squared(b)) return undefined(a);
  const Complex scaled = a * Complex{b.real, -b.imag};
  const Real norm = square(b.real) + square(b.imag);
  return within_modulus({scaled.real / norm, scaled.imag / norm});
}

Complex complex_exp(const Complex& z) {
  if (!is_finite(z)) return undefined(z);
  const Real length = exp(z.real);
  return within_modulus({length * cos(z.imag), length * sin(z.imag)});
}

Complex complex_sum(const Arithmetic& in, std::span<const Complex> terms) {
  std::vector<Real> real;
  std::vector<Real> imag;
  for (const Complex& term : terms) {
    real.push_back(term.real);
    imag.push_back(term.imag);
  }
  return settled(sum(in, real), sum(in, imag));
}

Real modulus(const Complex& z) {
  return is_finite(z) ? hypot(z.real, z.imag) : z.real.in->undefined();
}

}  // namespace tensorsift
