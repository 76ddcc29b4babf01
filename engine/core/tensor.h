#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/dtype.h"
#include "engine/core/shape.h"
#include "engine/core/storage.h"

namespace tensorsift::engine {

// What is known of a tensor without its data.
struct Meta {
  DType dtype = DType::kFloat32;
  Shape shape;
  // Even the rank and dtype are decided at run time, as after squeezing an unknown extent.
  bool raw = false;

  bool is_static() const;
  // Whether a tensor described by `actual` may stand where this was declared.
  bool admits(const Meta& actual) const;
  bool operator==(const Meta&) const = default;
};

std::string to_string(const Meta& meta);

struct Layout {
  Shape shape;
  Strides strides;
  int64_t offset = 0;
};

namespace autodiff {
class Node;
}

// Which result of which differentiable step a tensor holds.
struct Origin {
  std::shared_ptr<autodiff::Node> node;
  size_t result = 0;
};

struct TensorState;

// What autodiff knows of a storage. All its views share this.
struct Aliases {
  // Each differentiable write, as the written view just after it.
  std::vector<std::shared_ptr<TensorState>> writes;
  bool holds_leaf = false;
};

// What all copies of a handle share. The bindings expose it, so that one tensor is one object.
struct TensorState {
  Meta meta;
  Strides strides;
  int64_t offset = 0;
  std::shared_ptr<Storage> storage;  // Null in a placeholder.
  bool stop_gradient = true;
  Origin origin;
  std::shared_ptr<Aliases> aliases;  // Null until needed.
  size_t writes_seen = 0;            // How many of `aliases->writes` the origin accounts for.
};

// A handle: copies are the same tensor, and constness does not extend to it.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(std::shared_ptr<TensorState> state) : state_(std::move(state)) {}

  static Tensor zeros(DType dtype, Shape shape);
  static Tensor from_bytes(DType dtype, Shape shape, std::span<const std::byte> c_order_bytes);
  static Tensor placeholder(Meta meta);

  const Meta& meta() const { return state_->meta; }
  DType dtype() const { return meta().dtype; }
  const Shape& shape() const { return meta().shape; }
  const Strides& strides() const { return state_->strides; }
  int64_t offset() const { return state_->offset; }
  Layout layout() const { return {shape(), strides(), offset()}; }
  size_t rank() const { return shape().size(); }
  int64_t numel() const { return element_count(shape()); }

  bool is_placeholder() const { return state_->storage == nullptr; }
  bool is_contiguous() const;
  // Whether several elements share one address, as after `expand`.
  bool overlaps_itself() const;
  // Equal for two live tensors exactly when they share storage, even if it is empty.
  const void* storage_id() const { return state_->storage.get(); }
  bool is(const Tensor& other) const { return state_ == other.state_; }
  // Also true if a value that requires one has been written through another view of the storage.
  bool requires_gradient() const;
  const std::shared_ptr<Aliases>& aliases() const;

  size_t byte_count() const { return numel() * item_size(dtype()); }
  void copy_bytes_to(void* target) const;  // In C order.
  std::vector<std::byte> to_bytes() const;
  // The whole of it, not only this view. Throws for a placeholder.
  Storage& storage() const;
  // Each element's position in the storage, in C order.
  std::vector<int64_t> positions() const;

  Tensor view(Layout layout) const;
  Tensor broadcast_to(const Shape& shape) const;
  void set_layout(Layout layout) const;

  const std::shared_ptr<TensorState>& state() const { return state_; }

 private:
  std::shared_ptr<TensorState> state_;
};

using Tensors = absl::InlinedVector<Tensor, 2>;

}  // namespace tensorsift::engine
