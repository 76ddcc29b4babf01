#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tensorsift::engine {

enum class DType {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
};
inline constexpr int kDTypeCount = 12;

// Ordered: a value may be stored in place into its own category or a higher one.
enum class Category { kBool, kInteger, kFloat, kComplex };

std::string_view dtype_name(DType dtype);
std::optional<DType> dtype_from_name(std::string_view name);
size_t item_size(DType dtype);
Category category(DType dtype);

// What a Python scalar of this category becomes when nothing else decides.
DType default_dtype(Category category);
// The dtype of a complex number's parts; any other dtype is returned as it is.
DType component_dtype(DType dtype);
// The common dtype of two operands of equal standing.
DType promote(DType a, DType b);

}  // namespace tensorsift::engine
