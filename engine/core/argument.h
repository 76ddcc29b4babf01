#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/core/dtype.h"
#include "engine/core/tensor.h"

namespace tensorsift::engine {

struct Slice {
  std::optional<int64_t> start, stop, step;
};
struct NewAxis {};  // `None` in an index.
struct Ellipsis {};

using IndexItem = std::variant<int64_t, Slice, NewAxis, Ellipsis>;
using Index = std::vector<IndexItem>;

using None = std::monostate;
using Argument = std::variant<None, Tensor, bool, int64_t, double, std::complex<double>, DType,
                              Ints, Tensors, Index, std::string>;
using ArgumentList = absl::InlinedVector<Argument, 4>;

// The tensors that an argument holds: one, a list's, or none.
inline std::span<const Tensor> tensors_in(const Argument& argument) {
  if (const auto* tensor = std::get_if<Tensor>(&argument)) return {tensor, 1};
  if (const auto* list = std::get_if<Tensors>(&argument)) return *list;
  return {};
}

Category scalar_category(const Argument& scalar);

// As Python would spell it; a tensor shows only its type.
std::string to_string(const Argument& argument);

}  // namespace tensorsift::engine
