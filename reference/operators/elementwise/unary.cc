// Elementwise functions of one number.
#include <numbers>

#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {
namespace {

constexpr Wide kPi = std::numbers::pi_v<Wide>;

Operator real_function(std::string name, Formula<Real> real, Formula<Complex> complex = {}) {
  return elementwise(std::move(name), {kX}, kReals, Result::kFloat, std::move(real),
                     std::move(complex));
}

Operator rounding(std::string name, Formula<Real> real) {
  return elementwise(std::move(name), {kX}, kSignedReals, Result::kSame, std::move(real));
}

Operator complex_part(std::string name, DTypeSet accepts, Result result, Formula<Complex> part) {
  Operator row =
      elementwise(std::move(name), {kX}, accepts, result, [](In x) { return x; }, std::move(part));
  row.aliasing = Aliasing::kUnknown;
  return row;
}

Real sign(In x) {
  const Arithmetic& in = *x.in;
  Real result = select(less(in(0), x), in(1), select(less(x, in(0)), in(-1), either_zero(in(0))));
  // PyTorch gives 0 for NaN, and NumPy gives NaN.
  result.may_be_nan = x.may_be_nan;
  return derived(result, x, {});
}

// XLA factors the real part.
Complex complex_square(Z z) {
  Complex result = z * z;
  result.real.include((z.real - z.imag) * (z.real + z.imag));
  return result;
}

Real sinc(In x) {
  const Real angle = x * kPi;
  // At zero the quotient is NaN, which leaves the gradient unconstrained.
  return select(equal(x, Interval{}), (*x.in)(1), loosened(sin(angle) / angle));
}

Real logit(In x) {
  Real result = log(x / (1 - x));
  result.include(log(x.detached()) - log1p(-x.detached()));
  return result;
}

Real nan_to_num(In x) {
  if (x.is_integer()) return x;
  const Arithmetic& in = *x.in;
  const DTypeInfo& format = info(in.dtype);
  Interval numbers = Interval::none();
  for (Wide point : CriticalPoints(x)) {
    numbers.include(std::isnan(point)   ? 0
                    : std::isinf(point) ? std::copysign(format.highest, point)
                                        : point);
  }
  return derived(in.rounded(numbers), x, Interval::exactly(1));
}

}  // namespace

Rows unary_operators() {
  using enum Result;
  return {
      elementwise(
          "neg", {kX}, kSignedReals, kSame, [](In x) { return -x; }, [](Z z) { return -z; }),
      elementwise("abs", {kX}, kSignedReals, kComponent, abs, modulus),
      elementwise("sign", {kX}, kSignedReals, kSame, sign),
      elementwise("square", {kX}, kSignedReals, kSame, square, complex_square),
      elementwise("nan_to_num", {kX}, kReals, kSame, nan_to_num),
      complex_part("real", {}, kComponent, [](Z z) { return z.real; }),
      complex_part("imag", {}, kComponent, [](Z z) { return z.imag; }),
      complex_part("conj", kSignedReals, kSame,
                   [](Z z) { return Complex{z.real, either_zero(-z.imag)}; }),
      rounding("floor", floor),
      rounding("ceil", ceil),
      rounding("round", round_half_even),
      rounding("trunc", trunc),
      elementwise("frac", {kX}, kFloats, kSame, [](In x) { return either_zero(x - trunc(x)); }),
      // Vector square roots may be a library function, and not correctly rounded.
      real_function("sqrt", [](In x) { return loosened(sqrt(x)); }),
      real_function("rsqrt", [](In x) { return loosened(1 / sqrt(x)); }),
      real_function(
          "reciprocal", [](In x) { return 1 / x; },
          [](Z z) { return Complex{(*z.real.in)(1), (*z.real.in)(0)} / z; }),
      real_function("cbrt", cbrt),
      real_function("exp", exp, complex_exp),
      real_function("exp2", exp2),
      real_function("expm1", expm1),
      real_function("log", log),
      real_function("log2", log2),
      real_function("log10", log10),
      real_function("log1p", log1p),
      real_function("sin", sin),
      real_function("cos", cos),
      real_function("tan", tan),
      real_function("asin", asin),
      real_function("acos", acos),
      real_function("atan", atan),
      real_function("sinh", sinh),
      real_function("cosh", cosh),
      real_function("tanh", tanh),
      real_function("asinh", asinh),
      real_function("acosh", acosh),
      real_function("atanh", atanh),
      real_function("erf", erf),
      real_function("erfc", erfc),
      real_function("sigmoid", sigmoid),
      real_function("logit", logit),
      real_function("sinc", sinc),
      // NumPy works the factor out from a rounded pi, which in float32 is one ULP off.
      real_function("deg2rad", [](In x) { return x * ((*x.in)(kPi) / 180); }),
      real_function("rad2deg", [](In x) { return x * (180 / (*x.in)(kPi)); }),
  };
}

}  // namespace tensorsift
