#pragma once

#include <span>
#include <vector>

#include "engine/core/tensor.h"

namespace tensorsift::engine {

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
