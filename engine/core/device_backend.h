// What the engine asks of the CUDA backend, which lies outside it and links itself in.
#pragma once

#include <vector>

#include "engine/core/argument.h"
#include "engine/device.h"

namespace tensorsift::engine {

class KernelRegistry;

namespace ir {
struct Operation;
struct Program;
}  // namespace ir

// `count` products of a [rows, depth] and a [depth, columns] matrix.
struct ProductSizes {
  int64_t count, rows, depth, columns;
};

class DeviceBackend {
 public:
  virtual CudaStatus status() = 0;
  virtual void add_kernels(KernelRegistry& registry) = 0;
  virtual Placement placement(std::string_view operator_name) = 0;
  virtual void send(std::span<const Tensor> tensors) = 0;
  virtual void fetch(std::span<const Tensor> tensors) = 0;
  virtual DeviceCounts counts() = 0;
  virtual void run_fused(const ir::Program& program, const ir::Operation& fused,
                         std::vector<Argument>& values) = 0;

  // The engine's functions of these names hand over to them. So a row's kernel that touches
  // elements in no other way serves on the device as it is.
  virtual void assign(const Tensor& target, const Tensor& broadcast_source) = 0;
  virtual Tensor matrix_product(const Tensor& left, const Tensor& right, const ProductSizes& sizes,
                                const Meta& result) = 0;
  virtual Tensor numbered(const Shape& shape) = 0;
  virtual Tensor send_back(const Tensor& dy, const Tensor& sources, const Shape& shape,
                           bool accumulates) = 0;

 protected:
  ~DeviceBackend() = default;
};

// Before `main`.
void link_device_backend(DeviceBackend& backend);
DeviceBackend* linked_device_backend();
// Null unless a kernel of the CUDA backend is running.
DeviceBackend* running_device();

}  // namespace tensorsift::engine
