// Functions of floats that round. `T` is float for the 16-bit types too.
#pragma once

#include <numbers>

#include "cuda/kernels/arithmetic.h"
#include "cuda/kernels/function.h"
#include "cuda/kernels/view.h"

namespace tensorsift::cuda {

// Formulas, and the functions whose float versions CUDA gives more than 2 ULP, go through double.
TENSORSIFT_OUTLINED inline double wide_function(Function function, double x, double y) {
  constexpr double kPi = std::numbers::pi;
  switch (function) {
      // clang-format off
    case "tan"_fn: return std::tan(x);
    case "asin"_fn: return std::asin(x);
    case "acos"_fn: return std::acos(x);
    case "sinh"_fn: return std::sinh(x);
    case "asinh"_fn: return std::asinh(x);
    case "acosh"_fn: return std::acosh(x);
    case "atanh"_fn: return std::atanh(x);
    case "erfc"_fn: return std::erfc(x);
    case "atan2"_fn: return std::atan2(x, y);
    case "hypot"_fn: return std::hypot(x, y);
    case "pow"_fn: return std::pow(x, y);
    case "rsqrt"_fn: return 1 / std::sqrt(x);
    case "sigmoid"_fn: return 1 / (1 + std::exp(-x));
    case "logit"_fn: return std::log(x / (1 - x));
    case "sinc"_fn: return x == 0 ? 1 : std::sin(kPi * x) / (kPi * x);
    case "deg2rad"_fn: return x * (kPi / 180);
    case "rad2deg"_fn: return x * (180 / kPi);
    case "xlogy"_fn: return x == 0 && !std::isnan(y) ? 0 : x * std::log(y);
    case "ldexp"_fn: return x * std::exp2(y);
    case "logaddexp"_fn: return log_add_exp(x, y);
    case "softplus"_fn: return log_add_exp(x, 0);
    case "logsigmoid"_fn: return -log_add_exp(-x, 0);
    case "tanhshrink"_fn: return x - std::tanh(x);
    case "silu"_fn: return x / (1 + std::exp(-x));
    case "mish"_fn: return x * std::tanh(log_add_exp(x, 0));
    case "gelu"_fn: return x * (std::erfc(-x / std::numbers::sqrt2) / 2);
    case "selu"_fn: return 1.05070098735548049 * (x > 0 ? x : 1.67326324235437728 * std::expm1(x));
    case "elu"_fn: return x > 0 ? x : y * std::expm1(x);
    case "celu"_fn: return x > 0 ? x : y * std::expm1(x / y);
    case "squared_error"_fn: return (x - y) * (x - y);
    case "absolute_error"_fn: return std::fabs(x - y);
    case "smooth_error"_fn: return std::fabs(x - y) < 1 ? (x - y) * (x - y) / 2 : std::fabs(x - y) - 0.5;
    case "logistic_error"_fn: return log_add_exp(-x, 0) + (1 - y) * x;
      // clang-format on
    default:
      trap();
      return 0;
  }
}

// The hardware's approximation, which the simulated device spells out.
TENSORSIFT_HOST_DEVICE inline float fast_exp(float x) {
#ifdef __CUDA_ARCH__
  return __expf(x);
#else
  return std::exp2(x * std::numbers::log2e_v<float>);
#endif
}

// The remainder takes the divisor's sign.
template <typename T>
TENSORSIFT_HOST_DEVICE T floor_remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(T{}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

// From the exact remainder, since floor(a / b) is off by one if the quotient rounds up.
template <typename T>
TENSORSIFT_HOST_DEVICE T floor_quotient(T a, T b) {
  if (b == 0) return a / b;
  const T rest = std::fmod(a, b);
  const T quotient = (a - rest) / b - T(rest != 0 && (rest < 0) != (b < 0));
  if (quotient == 0) return std::copysign(T{}, a / b);
  const T whole = std::floor(quotient);
  return quotient - whole > T(0.5) ? whole + 1 : whole;
}

template <typename T>
TENSORSIFT_HOST_DEVICE T relu6(T x) {
  return x > 6 ? T(6) : x < 0 ? T{} : x;
}

template <typename T>
TENSORSIFT_HOST_DEVICE T float_function(Function function, T x, T y, T z, T w) {
  switch (function) {
      // clang-format off
    case "add"_fn: return x + y;
    case "sub"_fn: return x - y;
    case "mul"_fn: return x * y;
    case "div"_fn: return x / y;
    case "square"_fn: return x * x;
    case "reciprocal"_fn: return 1 / x;
    case "sqrt"_fn: return std::sqrt(x);
    case "lerp"_fn: return std::fabs(z) < T(0.5) ? x + z * (y - x) : y - (y - x) * (1 - z);
    case "addcmul"_fn: return x + w * y * z;
    case "addcdiv"_fn: return x + w * y / z;
    case "floor_divide"_fn: return floor_quotient(x, y);
    case "remainder"_fn: return floor_remainder(x, y);
    case "trunc_divide"_fn: return std::trunc(x / y);
    case "fmod"_fn: return std::fmod(x, y);
    case "neg"_fn: return -x;
    case "abs"_fn: return std::fabs(x);
    case "copysign"_fn: return std::copysign(x, y);
    case "floor"_fn: return std::floor(x);
    case "ceil"_fn: return std::ceil(x);
    case "round"_fn: return std::nearbyint(x);
    case "trunc"_fn: return std::trunc(x);
    case "frac"_fn: return x - std::trunc(x);
    case "relu6"_fn: return relu6(x);
    case "hardtanh"_fn: return std::fabs(x) > 1 ? std::copysign(T(1), x) : x;
    case "hardsigmoid"_fn: return relu6(x + 3) / 6;
    case "hardswish"_fn: return x * (relu6(x + 3) / 6);
    case "softsign"_fn: return x / (1 + std::fabs(x));
    case "leaky_relu"_fn: return x > 0 ? x : x * y;
    case "hardshrink"_fn: return std::fabs(x) <= y ? T{} : x;
    case "softshrink"_fn: return std::fabs(x) <= y ? T{} : x - std::copysign(y, x);
    case "threshold"_fn: return x <= y ? z : x;
    case "exp"_fn: return std::exp(x);
    case "fast_exp"_fn: return fast_exp(x);
    case "exp2"_fn: return std::exp2(x);
    case "expm1"_fn: return std::expm1(x);
    case "log"_fn: return std::log(x);
    case "log2"_fn: return std::log2(x);
    case "log10"_fn: return std::log10(x);
    case "log1p"_fn: return std::log1p(x);
    case "sin"_fn: return std::sin(x);
    case "cos"_fn: return std::cos(x);
    case "atan"_fn: return std::atan(x);
    case "cosh"_fn: return std::cosh(x);
    case "tanh"_fn: return std::tanh(x);
    case "erf"_fn: return std::erf(x);
    case "cbrt"_fn: return std::cbrt(x);
    default: return wide_function(function, x, y);
      // clang-format on
  }
}

}  // namespace tensorsift::cuda
