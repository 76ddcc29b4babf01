#include "cuda/ops/operands.h"

#include "cuda/kernels/arithmetic.h"
#include "cuda/runtime/stream.h"
#include "engine/faults/device.h"

namespace tensorsift::cuda {
namespace {

using engine::Storage;
using engine::Tensor;

Buffer& buffer_of(Storage& storage) {
  if (storage.on_device() == nullptr) {
    storage.add_device_copy(storage.is_on_host()
                                ? stream().copy_of({storage.read(), storage.size()})
                                : stream().zeros(storage.size()));
  }
  return static_cast<Buffer&>(*storage.on_device());
}

// Storage that nothing has written is all zeros.
bool is_constant(const Tensor& tensor) {
  const Storage& storage = tensor.storage();
  return tensor.numel() == 0 ||
         (storage.on_device() == nullptr &&
          (!storage.is_on_host() || storage.size() == item_size(tensor.dtype())));
}

View constant_view(DType dtype) { return {.dtype = dtype, .rank = 1, .constant = zero_of(dtype)}; }

// False if the view cannot hold them.
bool merge_dims(const Tensor& tensor, View& view) {
  int rank = 0;
  for (size_t dim = tensor.rank(); dim-- > 0;) {
    const int64_t extent = tensor.shape()[dim];
    const int64_t stride = tensor.strides()[dim];
    if (extent == 1) continue;
    if (rank > 0 && stride == view.strides[rank - 1] * view.extents[rank - 1]) {
      view.extents[rank - 1] *= extent;
      continue;
    }
    if (rank == View::kMostDims) return false;
    view.extents[rank] = extent;
    view.strides[rank++] = stride;
  }
  view.rank = std::max(rank, 1);
  return true;
}

View view_of(const Tensor& tensor) {
  Storage& storage = tensor.storage();
  View view{.data = buffer_of(storage).address(),
            .capacity = static_cast<int64_t>(storage.size() / item_size(tensor.dtype())),
            .offset = tensor.offset(),
            .dtype = tensor.dtype()};
  if (!merge_dims(tensor, view)) {
    // The stream keeps the memory of this buffer as it is until the next launch.
    const std::vector<int64_t> positions = tensor.positions();
    view.positions = reinterpret_cast<const int64_t*>(
        stream().copy_of(std::as_bytes(std::span(positions)))->address());
  }
  return view;
}

}  // namespace

View input(const Tensor& tensor) {
  if (!is_constant(tensor)) return view_of(tensor);
  View view = constant_view(tensor.dtype());
  if (tensor.numel() > 0 && tensor.storage().is_on_host()) {
    View on_host = view;
    on_host.data = const_cast<std::byte*>(tensor.storage().read());
    on_host.capacity = 1;
    view.constant = load_at(on_host, 0);
  }
  return view;
}

View output(const Tensor& tensor) {
  if (tensor.numel() == 0) return constant_view(tensor.dtype());
  const View view = view_of(tensor);
  buffer_of(tensor.storage()).note_write();
  if (!engine::faults::kDeviceWriteKeepsHostCopy.is_on()) tensor.storage().drop_host_copy();
  return view;
}

void stage(const Tensor& tensor) {
  if (!is_constant(tensor)) buffer_of(tensor.storage());
}

}  // namespace tensorsift::cuda
