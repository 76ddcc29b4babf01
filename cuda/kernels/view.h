// A tensor as a kernel sees it: its elements by their number in C order.
#pragma once

#include <cstddef>

#include "cuda/kernels/number.h"
#include "cuda/runtime/simulated_threads.h"

namespace tensorsift::cuda {

struct View {
  static constexpr int kMostDims = 6;

  std::byte* data;   // The start of the storage. Null if every element is `constant`.
  int64_t capacity;  // Of the storage, in elements.
  int64_t offset;
  DType dtype;
  // Dims that can be walked as one are merged, and the innermost comes first.
  int rank;
  int64_t extents[kMostDims];
  int64_t strides[kMostDims];
  const int64_t* positions;  // Of every element, if there would be more dims than that.
  Number constant;
};

// Ends the kernel with a CUDA error.
TENSORSIFT_HOST_DEVICE inline void trap() {
#ifdef __CUDA_ARCH__
  __trap();
#else
  simulated_trap("a kernel trapped");
#endif
}

TENSORSIFT_HOST_DEVICE inline int64_t position_of(const View& view, int64_t element) {
  if (view.positions != nullptr) return view.positions[element];
  int64_t position = view.offset;
  for (int dim = 0; dim + 1 < view.rank; ++dim) {
    const int64_t outer = element / view.extents[dim];
    position += (element - outer * view.extents[dim]) * view.strides[dim];
    element = outer;
  }
  return position + element * view.strides[view.rank - 1];
}

// Tensors share pooled allocations, within which no outside tool would see a stray access.
TENSORSIFT_HOST_DEVICE inline void check_position(const View& view, int64_t position) {
  if (position < 0 || position >= view.capacity) trap();
}

template <typename T>
TENSORSIFT_HOST_DEVICE T& cell(const View& view, int64_t position) {
  return reinterpret_cast<T*>(view.data)[position];
}

TENSORSIFT_OUTLINED inline Number load_at(const View& view, int64_t at) {
  if (view.data == nullptr) return view.constant;
  check_position(view, at);
  switch (view.dtype) {
      // clang-format off
    case DType::kBool: return number(int64_t{cell<uint8_t>(view, at) != 0});
    case DType::kInt8: return number(int64_t{cell<int8_t>(view, at)});
    case DType::kInt16: return number(int64_t{cell<int16_t>(view, at)});
    case DType::kInt32: return number(int64_t{cell<int32_t>(view, at)});
    case DType::kInt64: return number(cell<int64_t>(view, at));
    case DType::kUInt8: return number(int64_t{cell<uint8_t>(view, at)});
    case DType::kFloat16: return number(cell<engine::Float16>(view, at).widen());
    case DType::kBFloat16: return number(cell<engine::BFloat16>(view, at).widen());
    case DType::kFloat32: return number(cell<float>(view, at));
    case DType::kFloat64: return number(cell<double>(view, at));
    case DType::kComplex64: return number(cell<float>(view, 2 * at), cell<float>(view, 2 * at + 1));
    default: return number(cell<double>(view, 2 * at), cell<double>(view, 2 * at + 1));
      // clang-format on
  }
}

TENSORSIFT_OUTLINED inline Number load(const View& view, int64_t element) {
  return load_at(view, position_of(view, element));
}

// Converts `x` to the view's dtype.
TENSORSIFT_OUTLINED inline void store(const View& view, int64_t element, Number x) {
  const int64_t at = position_of(view, element);
  check_position(view, at);
  switch (view.dtype) {
      // clang-format off
    case DType::kBool: cell<uint8_t>(view, at) = is_nonzero(x); return;
    case DType::kInt8:
    case DType::kUInt8: cell<uint8_t>(view, at) = to_integer(x); return;
    case DType::kInt16: cell<int16_t>(view, at) = to_integer(x); return;
    case DType::kInt32: cell<int32_t>(view, at) = to_integer(x); return;
    case DType::kInt64: cell<int64_t>(view, at) = to_integer(x); return;
    case DType::kFloat16: cell<engine::Float16>(view, at) = real_part_as<engine::Float16>(x); return;
    case DType::kBFloat16: cell<engine::BFloat16>(view, at) = real_part_as<engine::BFloat16>(x); return;
    case DType::kFloat32: cell<float>(view, at) = real_part_as<float>(x); return;
    case DType::kFloat64: cell<double>(view, at) = real_part_as<double>(x); return;
      // clang-format on
    case DType::kComplex64:
      cell<float>(view, 2 * at) = real_part_as<float>(x);
      cell<float>(view, 2 * at + 1) = x.imag;
      return;
    default:
      cell<double>(view, 2 * at) = real_part_as<double>(x);
      cell<double>(view, 2 * at + 1) = x.imag;
  }
}

}  // namespace tensorsift::cuda
