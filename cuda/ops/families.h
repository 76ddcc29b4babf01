// The host's side of the operators: each family launches kernels, and lends the others its steps.
#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "cuda/kernels/parameters.h"
#include "cuda/ops/operands.h"
#include "cuda/runtime/launch.h"
#include "engine/core/device_backend.h"
#include "engine/ops/family.h"

namespace tensorsift::cuda {

using engine::Argument, engine::Arguments, engine::Meta, engine::Metas, engine::Shape;
using engine::bool_at, engine::int_at, engine::ints_at, engine::tensor_at;
using engine::Placement, engine::Tensor, engine::Tensors;

struct DeviceKernel {
  engine::Kernel::Function function;
  Placement::Kind kind = Placement::Kind::kKernel;
};

// By the name of the kernel that each stands in for. Each takes dense tensors of every dtype.
using Kernels = std::map<std::string, DeviceKernel, std::less<>>;

// Views, copies, gradients and in-place variants included.
const Kernels& device_kernels();
Placement placement_of(std::string_view operator_name);

inline Tensor zeros(const Meta& meta) { return Tensor::zeros(meta.dtype, meta.shape); }

// elementwise.cc
void add_elementwise(Kernels& kernels);
// Of operands that are converted to `dtype`, and broadcast to the result. It checks nothing.
Tensor map(Function function, std::initializer_list<Argument> operands, DType dtype,
           const Meta& result);
void copy_into(const Tensor& target, const Tensor& broadcast_source);
void run_fused(const engine::ir::Program& program, const engine::ir::Operation& fused,
               std::vector<Argument>& values);

// rows.cc
void add_rows(Kernels& kernels);
Tensor scan(Fold fold, const Tensor& x, int64_t dim, DType dtype);
Tensor multiply(const Tensor& left, const Tensor& right, const engine::ProductSizes& sizes,
                const Meta& result);

// sorting.cc
void add_sorting(Kernels& kernels);
Tensor sorted_order(const Tensor& x, size_t dim, bool descending);
// Counted in C order. It waits for the device, to learn how many there are.
Tensor true_positions(const Tensor& x);

// indexing.cc
void add_indexing(Kernels& kernels);
Tensor flattened(const Tensor& x);
// On the host, which waits for the device if a kernel made `index`.
void check_positions(const Tensor& index, int64_t extent);
// `index` has the rank of `x`, and the shape of the result. It checks nothing.
Tensor gather(const Tensor& x, size_t dim, const Tensor& index);
// `initial`, with each source written or added where its target says, in C order. Targets count
// from `first_target`, and others are left out.
Tensor scatter(const Tensor& initial, const Tensor& targets, const Tensor& sources,
               int64_t first_target, bool accumulates);
// Zeros, with slice i of `source` along `dim` added to slice `index[i]`.
Tensor spread_slices(const Tensor& source, size_t dim, const Tensor& index, const Meta& result);

// generated.cc
void add_generated(Kernels& kernels);
// `first`, `first + 1` and so on, in C order.
Tensor counted(const Meta& meta, int64_t first);

// composed.cc
void add_composed(Kernels& kernels);

}  // namespace tensorsift::cuda
