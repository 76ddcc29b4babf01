// Complex numbers. No framework promises C's Annex G, so infinities, NaN and the sign of zero
// leave a complex result unconstrained.
#pragma once

#include "reference/language/array.h"
#include "reference/numbers/real.h"

namespace tensorsift {

struct Complex {
  Real real;
  Real imag;

  Complex(const Real& real, const Real& imag) : real(real), imag(imag) {}
  Complex(const Arithmetic& in, const Element& element)
      : real(in(element.real)), imag(in(element.imag)) {}
  Element element() const { return {real, imag}; }
};

Complex operator+(const Complex& a, const Complex& b);
Complex operator-(const Complex& a, const Complex& b);
Complex operator-(const Complex& z);
Complex operator*(const Complex& a, const Complex& b);
Complex operator/(const Complex& a, const Complex& b);
Complex complex_exp(const Complex& z);
Complex complex_sum(const Arithmetic& in, std::span<const Complex> terms);
Real modulus(const Complex& z);

}  // namespace tensorsift
