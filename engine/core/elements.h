// Moves elements between tensors and the five types that kernels compute in: int64 (which also
// carries bool and the narrower integers), float (and the 16-bit floats), double and two complex.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "engine/core/argument.h"
#include "engine/core/tensor.h"

namespace tensorsift::engine {

template <typename T>
concept Integer = std::is_same_v<T, int64_t>;
template <typename T>
concept Float = std::is_floating_point_v<T>;
template <typename T>
concept Complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;
template <typename T>
concept Real = Integer<T> || Float<T>;
template <typename T>
concept Inexact = Float<T> || Complex<T>;

// Calls `visit` with a zero of the type that `dtype` is computed in.
template <typename Visitor>
decltype(auto) with_compute_type(DType dtype, const Visitor& visit) {
  if (category(dtype) <= Category::kInteger) return visit(int64_t{});
  if (dtype == DType::kFloat64) return visit(double{});
  if (dtype == DType::kComplex64) return visit(std::complex<float>{});
  if (dtype == DType::kComplex128) return visit(std::complex<double>{});
  return visit(float{});
}

// The elements in C order.
template <typename T>
std::vector<T> load(const Tensor& tensor);

// A scalar operand, converted to `dtype` and then loaded.
template <typename T>
T load_scalar(const Argument& scalar, DType dtype);

// Converts to the tensor's dtype: integers wrap, floats round once, imaginary parts are dropped.
template <typename T>
void store(const Tensor& tensor, const std::vector<T>& values);

template <typename T>
Tensor make_tensor(const Meta& meta, const std::vector<T>& values) {
  Tensor tensor = Tensor::zeros(meta.dtype, meta.shape);
  store(tensor, values);
  return tensor;
}

// Broadcasts and converts. All of `source` is read before anything is written, so they may overlap.
void assign(const Tensor& target, const Tensor& source);

// Fills `target`, in C order, from these positions in the storage of `source`, which has its dtype.
void copy_elements(const Tensor& target, const Tensor& source, std::span<const int64_t> positions);

// Always a contiguous copy.
Tensor copy_as(const Tensor& tensor, DType dtype);

// A tensor as it is, or a scalar as a 0-d tensor that holds it exactly.
Tensor as_tensor(const Argument& operand);

}  // namespace tensorsift::engine
