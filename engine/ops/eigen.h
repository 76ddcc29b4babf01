// Eigen views of kernel buffers. Slow to compile, so only kernels include it.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "engine/ops/arithmetic.h"

namespace tensorsift::engine {

template <typename T>
using ArrayView = Eigen::Map<Eigen::Array<Wrapping<T>, Eigen::Dynamic, 1>>;

// Integers are viewed as unsigned, so that sums and products wrap.
template <typename T>
Wrapping<T>* wrapping_data(T* data) {
  return reinterpret_cast<Wrapping<T>*>(data);
}

template <typename T>
ArrayView<T> as_array(std::span<T> values) {
  return {wrapping_data(values.data()), static_cast<Eigen::Index>(values.size())};
}

template <typename T>
ArrayView<T> as_array(std::vector<T>& values) {
  return as_array(std::span(values));
}

}  // namespace tensorsift::engine
