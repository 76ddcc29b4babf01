// Library functions of Real, with their derivatives.
#pragma once

#include "reference/numbers/real.h"

namespace tensorsift {

Real exp(const Real& x);
Real exp2(const Real& x);
Real expm1(const Real& x);
Real log(const Real& x);
Real log2(const Real& x);
Real log10(const Real& x);
Real log1p(const Real& x);
Real cbrt(const Real& x);
Real sin(const Real& x);
Real cos(const Real& x);
Real tan(const Real& x);
Real asin(const Real& x);
Real acos(const Real& x);
Real atan(const Real& x);
Real sinh(const Real& x);
Real cosh(const Real& x);
Real tanh(const Real& x);
Real asinh(const Real& x);
Real acosh(const Real& x);
Real atanh(const Real& x);
Real erf(const Real& x);
Real erfc(const Real& x);
Real sigmoid(const Real& x);
// log(1 + exp(x)), without overflow.
Real softplus(const Real& x);

// Exact on exact inputs.
Real floor(const Real& x);
Real ceil(const Real& x);
Real trunc(const Real& x);
Real round_half_even(const Real& x);

Real pow(const Real& base, const Real& exponent);
Real atan2(const Real& y, const Real& x);
Real hypot(const Real& a, const Real& b);

}  // namespace tensorsift
