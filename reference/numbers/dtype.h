// Element types, and the number formats behind them.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>

namespace tensorsift {

// Holds every int64 exactly, and 11 bits more than float64.
using Wide = long double;
static_assert(std::numeric_limits<Wide>::digits >= 64, "the reference needs a wide long double");

enum class DType : uint8_t {
  kBool,
  kUInt8,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
};

inline constexpr std::array kAllDTypes = {DType::kBool,    DType::kUInt8,     DType::kInt8,
                                          DType::kInt16,   DType::kInt32,     DType::kInt64,
                                          DType::kFloat16, DType::kBFloat16,  DType::kFloat32,
                                          DType::kFloat64, DType::kComplex64, DType::kComplex128};

// In order of promotion.
enum class Category : uint8_t { kBool, kInteger, kFloat, kComplex };

struct DTypeInfo {
  std::string_view name;
  Category category;
  int bytes;
  int precision;  // Significant bits of a float or of one complex component.
  Wide lowest;    // The finite range.
  Wide highest;
  Wide smallest_normal;
  Wide epsilon;  // The gap above 1.
};

extern const std::array<DTypeInfo, kAllDTypes.size()> kDTypeInfo;
inline const DTypeInfo& info(DType dtype) { return kDTypeInfo[static_cast<int>(dtype)]; }
std::optional<DType> dtype_named(std::string_view name);
std::string_view name_of(Category category);

inline std::string_view name_of(DType dtype) { return info(dtype).name; }
inline Category category_of(DType dtype) { return info(dtype).category; }
inline bool is_complex(DType dtype) { return dtype >= DType::kComplex64; }
inline bool is_integral(DType dtype) { return dtype <= DType::kInt64; }
inline bool is_float(DType dtype) { return !is_integral(dtype) && !is_complex(dtype); }
inline bool is_half(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBFloat16; }

// The type of a complex number's parts; any other type is its own component.
inline DType component_of(DType dtype) {
  if (dtype == DType::kComplex64) return DType::kFloat32;
  return dtype == DType::kComplex128 ? DType::kFloat64 : dtype;
}
// The type in which Python holds a scalar of this category.
DType python_dtype(Category category);

// These round to nearest, ties to even, and overflow to infinity. `dtype` is a float type.
// `Number` is Wide or double.
template <typename Number>
Number round_to_half(Number value, DType dtype);
template <typename Number = Wide>
Number round_to(std::type_identity_t<Number> value, DType dtype) {
  if (dtype == DType::kFloat32) return static_cast<float>(value);
  return dtype == DType::kFloat64 ? static_cast<double>(value) : round_to_half(value, dtype);
}
// Two's complement wrap-around. `dtype` is an integer type.
Wide wrap_to(uint64_t bits, DType dtype);

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (DType dtype : dtypes) bits_ |= 1U << static_cast<int>(dtype);
  }
  constexpr bool contains(DType dtype) const { return (bits_ >> static_cast<int>(dtype)) & 1U; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr DTypeSet operator|(DTypeSet other) const { return from_bits(bits_ | other.bits_); }
  constexpr DTypeSet operator&(DTypeSet other) const { return from_bits(bits_ & other.bits_); }

 private:
  static constexpr DTypeSet from_bits(unsigned bits) {
    DTypeSet set;
    set.bits_ = bits;
    return set;
  }
  unsigned bits_ = 0;
};

inline constexpr DTypeSet kBools = {DType::kBool};
inline constexpr DTypeSet kIntegers = {DType::kUInt8, DType::kInt8, DType::kInt16, DType::kInt32,
                                       DType::kInt64};
inline constexpr DTypeSet kFloats = {DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                     DType::kFloat64};
inline constexpr DTypeSet kComplexes = {DType::kComplex64, DType::kComplex128};
inline constexpr DTypeSet kIntegrals = kBools | kIntegers;
inline constexpr DTypeSet kSignedReals = kIntegers | kFloats;
inline constexpr DTypeSet kReals = kBools | kSignedReals;
inline constexpr DTypeSet kNumbers = kSignedReals | kComplexes;
inline constexpr DTypeSet kEveryDType = kReals | kComplexes;

}  // namespace tensorsift
