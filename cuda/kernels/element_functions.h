// Applies any function of `kFunctionNames` to single elements.
#pragma once

#include <cfloat>
#include <type_traits>

#include "cuda/kernels/float_functions.h"

namespace tensorsift::cuda {

// Those that only compare or choose, so that int64 and double serve every real dtype. False for
// the others.
template <typename T>
TENSORSIFT_HOST_DEVICE bool ordering_function(Function function, T x, T y, T z, T& result) {
  const auto unordered = [](T value) { return std::isnan(static_cast<double>(value)); };
  const auto at_least = [&](T value, T edge) {
    return unordered(edge) || value < edge ? edge : value;
  };
  const auto at_most = [&](T value, T edge) {
    return unordered(edge) || value > edge ? edge : value;
  };
  const double real = x;
  switch (function) {
      // clang-format off
    case "eq"_fn: result = x == y; break;
    case "ne"_fn: result = x != y; break;
    case "lt"_fn: result = x < y; break;
    case "le"_fn: result = x <= y; break;
    case "gt"_fn: result = x > y; break;
    case "ge"_fn: result = x >= y; break;
    case "isinf"_fn: result = std::isinf(real); break;
    case "isfinite"_fn: result = std::isfinite(real); break;
    case "isposinf"_fn: result = std::isinf(real) && x > 0; break;
    case "isneginf"_fn: result = std::isinf(real) && x < 0; break;
    case "signbit"_fn: result = std::signbit(real); break;
    case "sign"_fn: result = (x > 0) - (x < 0); break;
    case "heaviside"_fn: result = x == 0 ? y : T(x > 0); break;
    case "relu"_fn: result = x < 0 ? T{} : x; break;
    case "maximum"_fn: result = greater_of(x, y); break;
    case "minimum"_fn: result = lesser_of(x, y); break;
    case "fmax"_fn: result = unordered(x) ? y : unordered(y) ? x : greater_of(x, y); break;
    case "fmin"_fn: result = unordered(x) ? y : unordered(y) ? x : lesser_of(x, y); break;
    case "clamp"_fn: result = at_most(at_least(x, y), z); break;
    case "clamp_min"_fn: result = at_least(x, y); break;
    case "clamp_max"_fn: result = at_most(x, y); break;
    default: return false;
      // clang-format on
  }
  return true;
}

TENSORSIFT_HOST_DEVICE inline uint64_t magnitude(int64_t x) {
  return x < 0 ? -static_cast<uint64_t>(x) : x;
}

TENSORSIFT_HOST_DEVICE inline uint64_t common_divisor(uint64_t a, uint64_t b) {
  while (b != 0) {
    const uint64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

TENSORSIFT_HOST_DEVICE inline int64_t integer_power(int64_t base, uint64_t exponent) {
  int64_t power = 1;
  for (; exponent != 0; exponent >>= 1, base = wrapping_multiply(base, base)) {
    if ((exponent & 1) != 0) power = wrapping_multiply(power, base);
  }
  return power;
}

// The host has refused a divisor of zero. The lowest int64 over -1 wraps.
TENSORSIFT_HOST_DEVICE inline int64_t integer_division(Function function, int64_t a, int64_t b) {
  const int64_t quotient = b == -1 ? wrapping_multiply(a, b) : a / b;
  const int64_t rest = b == -1 ? 0 : a - quotient * b;
  const bool was_rounded_up = rest != 0 && (rest < 0) != (b < 0);
  if (function == "floor_divide"_fn) return quotient - was_rounded_up;
  if (function == "remainder"_fn) return was_rounded_up ? rest + b : rest;
  return function == "fmod"_fn ? rest : quotient;
}

TENSORSIFT_HOST_DEVICE inline int64_t integer_function(Function function, DType dtype, int64_t x,
                                                       int64_t y, int64_t z, int64_t w) {
  switch (function) {
      // clang-format off
    case "add"_fn: return wrapping_add(x, y);
    case "sub"_fn: return wrapping_add(x, wrapping_multiply(y, -1));
    case "mul"_fn: return wrapping_multiply(x, y);
    case "square"_fn: return wrapping_multiply(x, x);
    case "neg"_fn: return wrapping_multiply(x, -1);
    case "abs"_fn: return magnitude(x);
    case "addcmul"_fn: return wrapping_add(x, wrapping_multiply(wrapping_multiply(w, y), z));
    case "pow"_fn: return integer_power(x, y);
    case "gcd"_fn: return common_divisor(magnitude(x), magnitude(y));
    case "lcm"_fn: return x == 0 ? 0 : magnitude(x) / common_divisor(magnitude(x), magnitude(y)) * magnitude(y);
    case "bitwise_not"_fn: return dtype == DType::kBool ? x ^ 1 : ~x;
    case "bitwise_and"_fn: return x & y;
    case "bitwise_or"_fn: return x | y;
    case "bitwise_xor"_fn: return x ^ y;
    case "left_shift"_fn: return y < 0 || y > 63 ? 0 : static_cast<uint64_t>(x) << y;
    case "right_shift"_fn: return x >> (y < 0 || y > 63 ? 63 : y);
    case "floor_divide"_fn: case "remainder"_fn: case "trunc_divide"_fn: case "fmod"_fn:
      return integer_division(function, x, y);
    case "floor"_fn: case "ceil"_fn: case "round"_fn: case "trunc"_fn: case "nan_to_num"_fn:
      return x;
      // clang-format on
    default:
      trap();
      return 0;
  }
}

// By Smith's method, which never squares the divisor.
TENSORSIFT_HOST_DEVICE inline Number complex_quotient(const Number& a, const Number& b) {
  if (!is_nonzero(b)) return number(a.real / b.real, a.imag / b.real);
  if (std::fabs(b.real) >= std::fabs(b.imag)) {
    const double ratio = b.imag / b.real;
    const double scale = b.real + b.imag * ratio;
    return number((a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale);
  }
  const double ratio = b.real / b.imag;
  const double scale = b.imag + b.real * ratio;
  return number((a.real * ratio + a.imag) / scale, (a.imag * ratio - a.real) / scale);
}

// The modulus comes in two halves, as it may overflow where a part does not.
TENSORSIFT_OUTLINED inline Number complex_exp(Number x) {
  if (x.imag == 0) return number(std::exp(x.real), x.imag);
  const bool is_huge = x.real > 700;
  const double first = std::exp(is_huge ? x.real / 2 : x.real);
  const double second = is_huge ? first : 1;
  return number(first * std::cos(x.imag) * second, first * std::sin(x.imag) * second);
}

TENSORSIFT_HOST_DEVICE inline Number complex_power(const Number& base, const Number& exponent) {
  if (!is_nonzero(exponent)) return number(1.0);
  if (!is_nonzero(base) && exponent.real > 0) return number(0.0);
  const Number logarithm = number(std::log(wide_function("hypot"_fn, base.real, base.imag)),
                                  wide_function("atan2"_fn, base.imag, base.real));
  return complex_exp(times(exponent, logarithm, true));
}

// In double, for both complex dtypes.
TENSORSIFT_HOST_DEVICE inline Number complex_function(Function function, const Number& x,
                                                      const Number& y) {
  const auto truth = [](bool value) { return number(int64_t{value}); };
  switch (function) {
      // clang-format off
    case "add"_fn: return plus(x, y);
    case "sub"_fn: return number(x.real - y.real, x.imag - y.imag);
    case "mul"_fn: return times(x, y, true);
    case "div"_fn: return complex_quotient(x, y);
    case "square"_fn: return times(x, x, true);
    case "reciprocal"_fn: return complex_quotient(number(1.0), x);
    case "pow"_fn: return complex_power(x, y);
    case "exp"_fn: return complex_exp(x);
    case "neg"_fn: return number(-x.real, -x.imag);
    case "abs"_fn: return number(wide_function("hypot"_fn, x.real, x.imag));
    case "imag"_fn: return number(x.imag);
    case "eq"_fn: return truth(x.real == y.real && x.imag == y.imag);
    case "ne"_fn: return truth(x.real != y.real || x.imag != y.imag);
    case "isinf"_fn: return truth(std::isinf(x.real) || std::isinf(x.imag));
    case "isfinite"_fn: return truth(std::isfinite(x.real) && std::isfinite(x.imag));
      // clang-format on
    default:
      trap();
      return x;
  }
}

TENSORSIFT_HOST_DEVICE inline double finite_value(double x, DType dtype) {
  if (!std::isinf(x)) return std::isnan(x) ? 0 : x;
  const double greatest = dtype == DType::kFloat16    ? 0x1.ffcp15
                          : dtype == DType::kBFloat16 ? 0x1.fep127
                          : dtype == DType::kFloat32  ? FLT_MAX
                                                      : DBL_MAX;
  return std::copysign(greatest, x);
}

// The operands are integers exactly if `dtype` is integral. The result is not yet rounded to it.
TENSORSIFT_OUTLINED inline Number apply_function(Function function, DType dtype,
                                                 const Number (&operands)[4]) {
  const auto& [x, y, z, w] = operands;
  switch (function) {
      // clang-format off
    case "cast"_fn: case "clone"_fn: case "real"_fn: return x;
    case "conj"_fn: return is_complex(dtype) ? number(x.real, -x.imag) : x;
    case "where"_fn: return is_nonzero(x) ? y : z;
    case "masked_fill"_fn: return is_nonzero(y) ? z : x;
    case "isnan"_fn: return number(int64_t{is_nan(x)});
    case "logical_not"_fn: return number(int64_t{!is_nonzero(x)});
    case "logical_and"_fn: return number(int64_t{is_nonzero(x) && is_nonzero(y)});
    case "logical_or"_fn: return number(int64_t{is_nonzero(x) || is_nonzero(y)});
    case "logical_xor"_fn: return number(int64_t{is_nonzero(x) != is_nonzero(y)});
    default: break;
      // clang-format on
  }
  if (is_complex(dtype)) return complex_function(function, x, y);
  if (is_integral(dtype)) {
    int64_t result;
    if (ordering_function(function, x.integer, y.integer, z.integer, result)) return number(result);
    return number(integer_function(function, dtype, x.integer, y.integer, z.integer, w.integer));
  }
  double result;
  if (ordering_function(function, x.real, y.real, z.real, result)) return number(result);
  if (function == "nan_to_num"_fn) return number(finite_value(x.real, dtype));
  if (dtype == DType::kFloat64) {
    return number(float_function(function, x.real, y.real, z.real, w.real));
  }
  return number(float_function<float>(function, x.real, y.real, z.real, w.real));
}

}  // namespace tensorsift::cuda
