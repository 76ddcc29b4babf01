// What each swept operator computes, in double precision. The formulas share only CUDA's maths
// library with the kernels. Operators with settings have their defaults; `threshold` has none.
#pragma once

// clang-format off
#define TENSORSIFT_UNARY_FORMULAS(F)                                                    \
  F(neg, -x)                                                                            \
  F(abs, fabs(x))                                                                       \
  F(sign, (x > 0) - (x < 0))                                                            \
  F(square, x * x)                                                                      \
  F(reciprocal, 1 / x)                                                                  \
  F(sqrt, sqrt(x))                                                                      \
  F(rsqrt, 1 / sqrt(x))                                                                 \
  F(cbrt, cbrt(x))                                                                      \
  F(exp, exp(x))                                                                        \
  F(exp2, exp2(x))                                                                      \
  F(expm1, expm1(x))                                                                    \
  F(log, log(x))                                                                        \
  F(log2, log2(x))                                                                      \
  F(log10, log10(x))                                                                    \
  F(log1p, log1p(x))                                                                    \
  F(sin, sin(x))                                                                        \
  F(cos, cos(x))                                                                        \
  F(tan, tan(x))                                                                        \
  F(asin, asin(x))                                                                      \
  F(acos, acos(x))                                                                      \
  F(atan, atan(x))                                                                      \
  F(sinh, sinh(x))                                                                      \
  F(cosh, cosh(x))                                                                      \
  F(tanh, tanh(x))                                                                      \
  F(asinh, asinh(x))                                                                    \
  F(acosh, acosh(x))                                                                    \
  F(atanh, atanh(x))                                                                    \
  F(erf, erf(x))                                                                        \
  F(erfc, erfc(x))                                                                      \
  F(sigmoid, sigmoid(x))                                                                \
  F(logit, log(x / (1 - x)))                                                            \
  F(sinc, x == 0 ? 1 : sin(kPi * x) / (kPi * x))                                        \
  F(deg2rad, x * kPi / 180)                                                             \
  F(rad2deg, x * 180 / kPi)                                                             \
  F(floor, floor(x))                                                                    \
  F(ceil, ceil(x))                                                                      \
  F(round, rint(x))                                                                     \
  F(trunc, trunc(x))                                                                    \
  F(frac, x - trunc(x))                                                                 \
  F(nan_to_num, x != x ? 0 : clipped(x, -FLT_MAX, FLT_MAX))                             \
  F(conj, x)                                                                            \
  F(isnan, x != x)                                                                      \
  F(isinf, fabs(x) > DBL_MAX)                                                           \
  F(isfinite, fabs(x) <= DBL_MAX)                                                       \
  F(isposinf, x > DBL_MAX)                                                              \
  F(isneginf, x < -DBL_MAX)                                                             \
  F(signbit, copysign(1.0, x) < 0)                                                      \
  F(logical_not, x == 0)                                                                \
  F(relu, x < 0 ? 0 : x)                                                                \
  F(relu6, clipped(x, 0, 6))                                                            \
  F(hardtanh, clipped(x, -1, 1))                                                        \
  F(hardsigmoid, clipped(x + 3, 0, 6) / 6)                                              \
  F(hardswish, x * clipped(x + 3, 0, 6) / 6)                                            \
  F(softsign, x / (1 + fabs(x)))                                                        \
  F(softplus, softplus(x))                                                              \
  F(logsigmoid, -softplus(-x))                                                          \
  F(tanhshrink, x - tanh(x))                                                            \
  F(silu, x * sigmoid(x))                                                               \
  F(mish, x * tanh(softplus(x)))                                                        \
  F(gelu, x * erfc(-x * sqrt(0.5)) / 2)                                                 \
  F(selu, 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * expm1(x)))             \
  F(elu, x > 0 ? x : expm1(x))                                                          \
  F(celu, x > 0 ? x : expm1(x))                                                         \
  F(leaky_relu, x > 0 ? x : 0.01 * x)                                                   \
  F(hardshrink, fabs(x) <= 0.5 ? 0 : x)                                                 \
  F(softshrink, x - clipped(x, -0.5, 0.5))                                              \
  F(threshold, x <= kThresholdEdge ? kThresholdValue : x)

#define TENSORSIFT_BINARY_FORMULAS(F)                                                   \
  F(add, x + y)                                                                         \
  F(sub, x - y)                                                                         \
  F(mul, x * y)                                                                         \
  F(div, x / y)                                                                         \
  F(pow, pow(x, y))                                                                     \
  F(maximum, x != x || y != y ? x + y : fmax(x, y))                                     \
  F(minimum, x != x || y != y ? x + y : fmin(x, y))                                     \
  F(fmax, fmax(x, y))                                                                   \
  F(fmin, fmin(x, y))                                                                   \
  F(heaviside, x == 0 ? y : x > 0)                                                      \
  F(copysign, copysign(x, y))                                                           \
  F(atan2, atan2(x, y))                                                                 \
  F(xlogy, x == 0 && y == y ? 0 : x * log(y))                                           \
  F(ldexp, x * exp2(y))                                                                 \
  F(hypot, hypot(x, y))                                                                 \
  F(logaddexp, x == y ? x + log(2.0) : fmax(x, y) + softplus(-fabs(x - y)))             \
  F(floor_divide, y == 0 ? x / y : rint((x - fmod(x, y)) / y) - is_shifted(x, y))       \
  F(remainder, is_shifted(x, y) ? fmod(x, y) + y : fmod(x, y))                          \
  F(trunc_divide, trunc(x / y))                                                         \
  F(fmod, fmod(x, y))                                                                   \
  F(eq, x == y)                                                                         \
  F(ne, x != y)                                                                         \
  F(lt, x < y)                                                                          \
  F(le, x <= y)                                                                         \
  F(gt, x > y)                                                                          \
  F(ge, x >= y)                                                                         \
  F(logical_and, x != 0 && y != 0)                                                      \
  F(logical_or, x != 0 || y != 0)                                                       \
  F(logical_xor, (x != 0) != (y != 0))
// clang-format on

namespace tensorsift::cuda {

inline constexpr double kThresholdEdge = 0.5;
inline constexpr double kThresholdValue = -2;

enum class Formula {
#define TENSORSIFT_ENUMERATOR(name, value) name,
  TENSORSIFT_UNARY_FORMULAS(TENSORSIFT_ENUMERATOR) TENSORSIFT_BINARY_FORMULAS(TENSORSIFT_ENUMERATOR)
#undef TENSORSIFT_ENUMERATOR
};

}  // namespace tensorsift::cuda
