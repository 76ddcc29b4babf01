#pragma once

#include <span>
#include <vector>

#include "engine/core/argument.h"

namespace tensorsift::engine {

// The dims of `x` that one integer or a list names. None, or an empty list, names them all.
std::vector<bool> named_dims(const Tensor& x, const Argument& dims);

// A tensor seen as rows: the chosen dims are moved last, so that C order visits row after row.
struct Rows {
  Rows(const Tensor& tensor, const std::vector<bool>& chosen_dims);

  template <typename T>
  std::span<T> row(std::vector<T>& values, int64_t i) const {
    return std::span(values).subspan(i * length, length);
  }

  Tensor view;
  int64_t count = 1;
  int64_t length = 1;
};

}  // namespace tensorsift::engine
