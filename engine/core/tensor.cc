#include "engine/core/tensor.h"

#include <algorithm>

#include "engine/core/error.h"

namespace tensorsift::engine {

bool Meta::is_static() const { return !raw && std::ranges::count(shape, kUnknownExtent) == 0; }

bool Meta::admits(const Meta& actual) const {
  if (raw) return true;
  return !actual.raw && dtype == actual.dtype &&
         std::ranges::equal(shape, actual.shape, [](int64_t declared, int64_t extent) {
           return declared == kUnknownExtent || declared == extent;
         });
}

std::string to_string(const Meta& meta) {
  return meta.raw ? "raw" : std::string(dtype_name(meta.dtype)) + format_shape(meta.shape);
}

Tensor Tensor::zeros(DType dtype, Shape shape) {
  const size_t size = element_count(shape) * item_size(dtype);
  auto state = std::make_shared<TensorState>();
  state->storage = std::make_shared<Storage>(std::max<size_t>(size, 1));
  state->strides = contiguous_strides(shape);
  state->meta = {dtype, std::move(shape)};
  return Tensor(std::move(state));
}

Tensor Tensor::from_bytes(DType dtype, Shape shape, std::span<const std::byte> c_order_bytes) {
  if (c_order_bytes.size() != element_count(shape) * item_size(dtype)) {
    fail(ErrorKind::kValue, "the number of bytes does not fit " + to_string({dtype, shape}));
  }
  Tensor tensor = zeros(dtype, std::move(shape));
  std::ranges::copy(c_order_bytes, tensor.storage().write());
  return tensor;
}

Tensor Tensor::placeholder(Meta meta) {
  auto state = std::make_shared<TensorState>();
  state->strides.resize(meta.shape.size());
  state->meta = std::move(meta);
  return Tensor(std::move(state));
}

bool Tensor::is_contiguous() const {
  if (numel() == 0) return true;
  int64_t expected = 1;
  for (size_t dim = rank(); dim-- > 0;) {
    if (shape()[dim] != 1 && strides()[dim] != expected) return false;
    expected *= shape()[dim];
  }
  return true;
}

bool Tensor::overlaps_itself() const {
  for (size_t dim = 0; dim < rank(); ++dim) {
    if (shape()[dim] > 1 && strides()[dim] == 0) return numel() > 0;
  }
  return false;
}

bool Tensor::requires_gradient() const {
  return !state_->stop_gradient ||
         (state_->aliases && state_->writes_seen < state_->aliases->writes.size());
}

const std::shared_ptr<Aliases>& Tensor::aliases() const {
  if (!state_->aliases) state_->aliases = std::make_shared<Aliases>();
  return state_->aliases;
}

void Tensor::copy_bytes_to(void* target) const {
  const std::byte* source = storage().read();
  const size_t size = item_size(dtype());
  auto* next = static_cast<std::byte*>(target);
  if (numel() > 0 && is_contiguous()) {
    std::copy_n(source + offset() * size, byte_count(), next);
    return;
  }
  for (const int64_t position : positions())
    next = std::copy_n(source + position * size, size, next);
}

std::vector<std::byte> Tensor::to_bytes() const {
  std::vector<std::byte> bytes(byte_count());
  copy_bytes_to(bytes.data());
  return bytes;
}

Storage& Tensor::storage() const {
  if (is_placeholder()) fail(ErrorKind::kRuntime, "a placeholder has no data");
  return *state_->storage;
}

std::vector<int64_t> Tensor::positions() const {
  std::vector<int64_t> result(numel());
  if (result.empty()) return result;
  result[0] = offset();
  int64_t filled = 1;
  // Each dim, innermost first, repeats the block built so far at its own stride.
  for (size_t dim = rank(); dim-- > 0;) {
    const int64_t end = filled * shape()[dim];
    const int64_t stride = strides()[dim];
    for (int64_t i = filled; i < end; ++i) result[i] = result[i - filled] + stride;
    filled = end;
  }
  return result;
}

Tensor Tensor::view(Layout layout) const {
  Tensor result(std::make_shared<TensorState>());
  result.state_->meta.dtype = dtype();
  result.state_->storage = state_->storage;
  result.state_->aliases = aliases();
  result.state_->writes_seen = aliases()->writes.size();
  result.set_layout(std::move(layout));
  return result;
}

Tensor Tensor::broadcast_to(const Shape& target) const {
  if (target == shape()) return *this;
  Layout layout{target, Strides(target.size()), offset()};
  const size_t added = target.size() - rank();
  for (size_t dim = 0; dim < rank(); ++dim) {
    if (shape()[dim] != 1) layout.strides[added + dim] = strides()[dim];
  }
  return view(std::move(layout));
}

void Tensor::set_layout(Layout layout) const {
  state_->meta.shape = std::move(layout.shape);
  state_->strides = std::move(layout.strides);
  state_->offset = layout.offset;
}

}  // namespace tensorsift::engine
