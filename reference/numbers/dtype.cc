#include "reference/numbers/dtype.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tensorsift {
namespace {

template <typename T>
constexpr DTypeInfo integer(std::string_view name, Category category = Category::kInteger) {
  using Limits = std::numeric_limits<T>;
  return {name, category, sizeof(T), Limits::digits, Limits::min(), Limits::max(), 0, 0};
}

template <typename T>
constexpr DTypeInfo floating(std::string_view name, Category category, int bytes) {
  using Limits = std::numeric_limits<T>;
  return {name,          category,         bytes, Limits::digits, Limits::lowest(), Limits::max(),
          Limits::min(), Limits::epsilon()};
}

}  // namespace

constinit const std::array<DTypeInfo, kAllDTypes.size()> kDTypeInfo = {{
    integer<bool>("bool", Category::kBool),
    integer<uint8_t>("uint8"),
    integer<int8_t>("int8"),
    integer<int16_t>("int16"),
    integer<int32_t>("int32"),
    integer<int64_t>("int64"),
    {"float16", Category::kFloat, 2, 11, -65504, 65504, 0x1p-14L, 0x1p-10L},
    {"bfloat16", Category::kFloat, 2, 8, -0x1.fep127L, 0x1.fep127L, 0x1p-126L, 0x1p-7L},
    floating<float>("float32", Category::kFloat, 4),
    floating<double>("float64", Category::kFloat, 8),
    floating<float>("complex64", Category::kComplex, 8),
    floating<double>("complex128", Category::kComplex, 16),
}};

std::optional<DType> dtype_named(std::string_view name) {
  for (DType dtype : kAllDTypes) {
    if (name_of(dtype) == name) return dtype;
  }
  return std::nullopt;
}

std::string_view name_of(Category category) {
  constexpr std::array<std::string_view, 4> kNames = {"bool", "int", "float", "complex"};
  return kNames[static_cast<int>(category)];
}

DType python_dtype(Category category) {
  constexpr std::array kDTypes = {DType::kBool, DType::kInt64, DType::kFloat64, DType::kComplex128};
  return kDTypes[static_cast<int>(category)];
}

template <typename Number>
Number round_to_half(Number value, DType dtype) {
  if (value == 0 || !std::isfinite(value)) return value;
  const Number smallest = info(dtype).smallest_normal;
  const Number highest = info(dtype).highest;
  const Number epsilon = info(dtype).epsilon;
  // The sweeps round millions of numbers, and libm's long double functions are slow. Beside `shift`
  // the last place of Number is that of the format, so the addition does the rounding.
  constexpr uint64_t kExponentBits = 0x7FF0'0000'0000'0000;
  constexpr Number kShift = 1.5 / std::numeric_limits<Number>::epsilon();
  const double size = std::clamp(std::abs(value), smallest, 2 * highest);
  const auto power = std::bit_cast<double>(std::bit_cast<uint64_t>(size) & kExponentBits);
  const Number shift = power * epsilon * kShift;
  const Number rounded = (value + shift) - shift;
  if (rounded == 0) return value * 0;
  if (std::abs(rounded) <= highest) return rounded;
  return std::copysign(std::numeric_limits<Number>::infinity(), value);
}

template Wide round_to_half(Wide, DType);
template double round_to_half(double, DType);

Wide wrap_to(uint64_t bits, DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return bits != 0;
    case DType::kUInt8:
      return static_cast<uint8_t>(bits);
    case DType::kInt8:
      return static_cast<int8_t>(bits);
    case DType::kInt16:
      return static_cast<int16_t>(bits);
    case DType::kInt32:
      return static_cast<int32_t>(bits);
    default:
      return static_cast<int64_t>(bits);
  }
}

}  // namespace tensorsift
