#include "engine/core/dtype.h"

#include <array>
#include <utility>

namespace tensorsift::engine {
namespace {

struct Traits {
  std::string_view name;
  size_t size;
  Category category;
};

constexpr std::array<Traits, kDTypeCount> kTraits = {{
    {"bool", 1, Category::kBool},
    {"int8", 1, Category::kInteger},
    {"int16", 2, Category::kInteger},
    {"int32", 4, Category::kInteger},
    {"int64", 8, Category::kInteger},
    {"uint8", 1, Category::kInteger},
    {"float16", 2, Category::kFloat},
    {"bfloat16", 2, Category::kFloat},
    {"float32", 4, Category::kFloat},
    {"float64", 8, Category::kFloat},
    {"complex64", 8, Category::kComplex},
    {"complex128", 16, Category::kComplex},
}};

const Traits& traits(DType dtype) { return kTraits[static_cast<size_t>(dtype)]; }

}  // namespace

std::string_view dtype_name(DType dtype) { return traits(dtype).name; }
size_t item_size(DType dtype) { return traits(dtype).size; }
Category category(DType dtype) { return traits(dtype).category; }

std::optional<DType> dtype_from_name(std::string_view name) {
  for (int i = 0; i < kDTypeCount; ++i) {
    if (kTraits[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

DType default_dtype(Category category) {
  constexpr std::array kDefaults = {DType::kBool, DType::kInt64, DType::kFloat32,
                                    DType::kComplex64};
  return kDefaults[static_cast<size_t>(category)];
}

DType component_dtype(DType dtype) {
  if (dtype == DType::kComplex64) return DType::kFloat32;
  if (dtype == DType::kComplex128) return DType::kFloat64;
  return dtype;
}

DType promote(DType a, DType b) {
  if (a == b) return a;
  if (category(a) < category(b)) std::swap(a, b);
  if (a == DType::kComplex64 && b == DType::kFloat64) return DType::kComplex128;
  if (category(a) != category(b)) return a;
  if (item_size(a) != item_size(b)) return item_size(a) > item_size(b) ? a : b;
  // int8 with uint8, or float16 with bfloat16: neither holds the other.
  return category(a) == Category::kInteger ? DType::kInt16 : DType::kFloat32;
}

}  // namespace tensorsift::engine
