// The functions of single elements that the device can compute.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

namespace tensorsift::cuda {

// An elementwise operator runs on the device if its name is here.
// clang-format off
inline constexpr std::string_view kFunctionNames[] = {
    "cast", "clone", "real", "imag", "conj", "where", "masked_fill", "clamp",
    "eq", "ne", "lt", "le", "gt", "ge", "isnan", "isinf", "isfinite", "isposinf", "isneginf",
    "signbit", "logical_not", "logical_and", "logical_or", "logical_xor",
    "bitwise_not", "bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift",
    "neg", "abs", "sign", "square", "reciprocal", "sqrt", "floor", "ceil", "round", "trunc", "frac",
    "nan_to_num", "add", "sub", "mul", "div", "pow", "maximum", "minimum", "fmax", "fmin",
    "heaviside", "copysign", "lerp", "addcmul", "addcdiv",
    "floor_divide", "remainder", "trunc_divide", "fmod", "gcd", "lcm",
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos",
    "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc", "cbrt", "rsqrt",
    "sigmoid", "logit", "sinc", "deg2rad", "rad2deg", "atan2", "xlogy", "ldexp", "hypot",
    "logaddexp",
    "relu", "relu6", "hardtanh", "hardsigmoid", "hardswish", "softsign", "softplus", "logsigmoid",
    "tanhshrink", "silu", "mish", "gelu", "selu", "leaky_relu", "elu", "celu", "hardshrink",
    "softshrink", "threshold",
    // Parts of other operators.
    "clamp_min", "clamp_max", "fast_exp", "squared_error", "absolute_error", "smooth_error",
    "logistic_error",
};
// clang-format on

using Function = uint8_t;  // A position in that list.

constexpr std::optional<Function> find_function(std::string_view name) {
  const auto* found = std::find(std::begin(kFunctionNames), std::end(kFunctionNames), name);
  if (found == std::end(kFunctionNames)) return std::nullopt;
  return found - std::begin(kFunctionNames);
}

// A name that is not in the list does not compile.
consteval Function operator""_fn(const char* name, size_t size) {
  return find_function({name, size}).value();
}

}  // namespace tensorsift::cuda
