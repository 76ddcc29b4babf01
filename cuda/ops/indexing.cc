// Operators that read or write at positions held in a tensor, or marked by one.
#include "cuda/ops/families.h"
#include "engine/ops/paddle/families.h"
#include "engine/ops/views.h"

namespace tensorsift::cuda {
namespace {

using engine::wrap_dim;

enum class Picks { kSlices, kElements };

// A vector that picks slices of a tensor of `shape`, as an index that picks their elements.
Tensor element_index(const Tensor& index, Shape shape, size_t dim) {
  engine::Strides strides(shape.size());
  if (!shape.empty()) {
    shape[dim] = index.numel();
    if (index.rank() > 0) strides[dim] = index.strides()[0];
  }
  return index.view({std::move(shape), std::move(strides), index.offset()});
}

// Of the arguments (x, dim, index, ...).
Tensor checked_index(Picks picks, Arguments arguments, size_t dim) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& given = tensor_at(arguments, 2);
  Tensor index = picks == Picks::kSlices ? element_index(given, x.shape(), dim) : given;
  if (index.numel() > 0) check_positions(given, x.rank() == 0 ? 1 : x.shape()[dim]);
  return index;
}

Tensor write_at(const Tensor& x, size_t dim, const Tensor& index, const Tensor& sources,
                bool accumulates) {
  const Tensor targets = gather(counted({DType::kInt64, x.shape()}, 0), dim, index);
  return scatter(x, targets, sources, 0, accumulates);
}

DeviceKernel reader(Picks picks) {
  return {[picks](Arguments arguments, const Metas&) -> Tensors {
    const Tensor& x = tensor_at(arguments, 0);
    const size_t dim = wrap_dim(int_at(arguments, 1), x.rank());
    return {gather(x, dim, checked_index(picks, arguments, dim))};
  }};
}

DeviceKernel writer(Picks picks, bool accumulates) {
  return {[picks, accumulates](Arguments arguments, const Metas&) -> Tensors {
    const Tensor& x = tensor_at(arguments, 0);
    const size_t dim = wrap_dim(int_at(arguments, 1), x.rank());
    const Tensor index = checked_index(picks, arguments, dim);
    return {write_at(x, dim, index, promoted(arguments[3], x.dtype(), index.shape()), accumulates)};
  }};
}

Tensors take(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& index = tensor_at(arguments, 1);
  check_positions(index, x.numel());
  return {reshaped(gather(flattened(x), 0, flattened(index)), results[0].shape)};
}

Tensors masked_select(Arguments arguments, const Metas&) {
  const Shape shape = common_shape(arguments);
  const Tensor positions = true_positions(tensor_at(arguments, 1).broadcast_to(shape));
  return {gather(flattened(tensor_at(arguments, 0).broadcast_to(shape)), 0, positions)};
}

Tensor vector_of(std::span<const int64_t> numbers) {
  return engine::make_tensor({DType::kInt64, {std::ssize(numbers)}},
                             std::vector(numbers.begin(), numbers.end()));
}

Tensors nonzero(Arguments arguments, const Metas&) {
  const Shape& shape = tensor_at(arguments, 0).shape();
  const Tensor positions = true_positions(tensor_at(arguments, 0));
  const Meta result{DType::kInt64, {positions.numel(), std::ssize(shape)}};
  const Tensor steps = map(
      "floor_divide"_fn,
      {reshaped(positions, {positions.numel(), 1}), vector_of(engine::contiguous_strides(shape))},
      result.dtype, result);
  return {map("remainder"_fn, {steps, vector_of(shape)}, result.dtype, result)};
}

Tensors selected_rows(Arguments arguments, const Metas& results) {
  return {spread_slices(tensor_at(arguments, 0), 0, tensor_at(arguments, 1), results[0])};
}

Tensors repeat_by_number(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const size_t after = wrap_dim(int_at(arguments, 2), x.rank()) + 1;
  engine::Layout repeated = x.layout();
  repeated.shape.insert(repeated.shape.begin() + after, int_at(arguments, 1));
  repeated.strides.insert(repeated.strides.begin() + after, 0);
  return {reshaped(copy_as(x.view(std::move(repeated)), x.dtype()), results[0].shape)};
}

// The host reads the repeats, as they decide the shape.
Tensors repeat_by_tensor(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  const size_t dim = wrap_dim(int_at(arguments, 2), x.rank());
  const Tensor index = vector_of(repeated_positions(arguments[1], x.shape()[dim]));
  return {gather(x, dim, element_index(index, x.shape(), dim))};
}

}  // namespace

Tensor flattened(const Tensor& x) { return reshaped(x, {x.numel()}); }

void check_positions(const Tensor& index, int64_t extent) { load_positions(index, extent); }

Tensor gather(const Tensor& x, size_t dim, const Tensor& index) {
  engine::Layout origins{index.shape(), x.strides(), x.offset()};
  const int64_t stride = x.rank() == 0 ? 0 : std::exchange(origins.strides[dim], 0);
  Tensor result = zeros({x.dtype(), index.shape()});
  launch(Gather{input(x.view(std::move(origins))), input(index), output(result), result.numel(),
                stride},
         grid_for(result.numel()));
  return result;
}

Tensor scatter(const Tensor& initial, const Tensor& targets, const Tensor& sources,
               int64_t first_target, bool accumulates) {
  const Tensor listed = flattened(targets);
  const Tensor order = sorted_order(listed, 0, false);
  const Tensor sorted = gather(listed, 0, order);
  Tensor result = zeros(initial.meta());
  launch(Scatter{input(initial), input(sources), input(sorted), input(order), output(result),
                 result.numel(), sorted.numel(), first_target, accumulates},
         grid_for(result.numel()));
  return result;
}

Tensor spread_slices(const Tensor& source, size_t dim, const Tensor& index, const Meta& result) {
  check_positions(index, result.shape[dim]);
  return write_at(zeros(result), dim, element_index(index, result.shape, dim), source, true);
}

void add_indexing(Kernels& kernels) {
  using enum Picks;
  constexpr Placement::Kind kComposed = Placement::Kind::kComposed;
  kernels.insert({
      {"index_select", reader(kSlices)},
      {"gather", reader(kElements)},
      {"index_fill", writer(kSlices, false)},
      {"index_copy", writer(kSlices, false)},
      {"index_add", writer(kSlices, true)},
      {"scatter", writer(kElements, false)},
      {"scatter_add", writer(kElements, true)},
      {"take", {take}},
      {"selected_rows", {selected_rows}},
      {"masked_select", {masked_select, kComposed}},
      {"nonzero", {nonzero, kComposed}},
      {"repeat_interleave", {repeat_by_number, kComposed}},
      {"repeat_interleave_with_tensor_index", {repeat_by_tensor}},
  });
}

}  // namespace tensorsift::cuda
