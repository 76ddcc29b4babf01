// Operators that copy elements without computing on them.
#include <algorithm>

#include "engine/ops/views.h"

namespace tensorsift::engine {
namespace {

Metas infer_cast(Arguments arguments) {
  return {{std::get<DType>(arguments[1]), tensor_at(arguments, 0).shape()}};
}

Tensors cast(Arguments arguments, const Metas& results) {
  return {copy_as(tensor_at(arguments, 0), results[0].dtype)};
}

Metas infer_flip(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  dim_mask(ints_at(arguments, 1), x.rank());
  return {x.meta()};
}

Tensors flip(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  const std::vector<bool> flipped = dim_mask(ints_at(arguments, 1), x.rank());
  Layout layout = x.layout();
  for (size_t dim = 0; dim < x.rank(); ++dim) {
    if (!flipped[dim]) continue;
    layout.offset += (layout.shape[dim] - 1) * layout.strides[dim];
    layout.strides[dim] = -layout.strides[dim];
  }
  return {copy_as(x.view(std::move(layout)), x.dtype())};
}

// As in PyTorch, a tensor of shape [0] joins tensors of any shape.
bool cat_ignores(const Tensor& part) { return part.rank() == 1 && part.shape()[0] == 0; }

Metas infer_cat(Arguments arguments) {
  const auto& parts = std::get<Tensors>(arguments[0]);
  if (parts.empty()) fail(ErrorKind::kValue, "expected at least one tensor");
  DType dtype = parts[0].dtype();
  for (const Tensor& part : parts) {
    if (part.rank() == 0) fail(ErrorKind::kRuntime, "cannot concatenate a 0-d tensor");
    dtype = promote(dtype, part.dtype());
  }
  const auto first = std::ranges::find_if_not(parts, cat_ignores);
  if (first == parts.end()) return {{dtype, {0}}};
  Shape shape = first->shape();
  const size_t dim = wrap_dim(int_at(arguments, 1), shape.size());
  int64_t total = 0;
  for (const Tensor& part : parts) {
    if (cat_ignores(part)) continue;
    if (part.rank() == shape.size()) shape[dim] = part.shape()[dim];
    if (part.shape() != shape) fail(ErrorKind::kRuntime, "shapes may differ only along dim");
    total += shape[dim];
  }
  shape[dim] = total;
  return {{dtype, shape}};
}

Tensors cat(Arguments arguments, const Metas& results) {
  const Tensor result = Tensor::zeros(results[0].dtype, results[0].shape);
  int64_t start = 0;
  for (const Tensor& part : std::get<Tensors>(arguments[0])) {
    if (cat_ignores(part)) continue;
    const size_t dim = wrap_dim(int_at(arguments, 1), result.rank());
    assign(slab(result, dim, start, part.shape()[dim]), part);
    start += part.shape()[dim];
  }
  return {result};
}

Metas infer_index_select(Arguments arguments) {
  Meta result = tensor_at(arguments, 0).meta();
  const size_t dim = wrap_dim(int_at(arguments, 1), result.shape.size());
  const Tensor& index = tensor_at(arguments, 2);
  if (index.rank() > 1) fail(ErrorKind::kIndex, "the index must be a vector");
  if (index.dtype() != DType::kInt32 && index.dtype() != DType::kInt64) {
    fail(ErrorKind::kRuntime, "the index must be int32 or int64");
  }
  if (!result.shape.empty()) {
    result.shape[dim] = index.numel();
  } else if (index.numel() != 1) {
    fail(ErrorKind::kRuntime, "a 0-d tensor takes exactly one index");
  }
  return {result};
}

Tensors index_select(Arguments arguments, const Metas& results) {
  const Tensor result = Tensor::zeros(results[0].dtype, results[0].shape);
  const auto at_least_1d = [](const Tensor& t) { return t.rank() == 0 ? t.broadcast_to({1}) : t; };
  const Tensor source = at_least_1d(tensor_at(arguments, 0));
  const Tensor target = at_least_1d(result);
  const size_t dim = wrap_dim(int_at(arguments, 1), source.rank());
  int64_t next = 0;
  for (const int64_t position : load<int64_t>(tensor_at(arguments, 2))) {
    if (position < 0 || position >= source.shape()[dim]) {
      fail(ErrorKind::kIndex, "index " + std::to_string(position) + " is out of range");
    }
    assign(slab(target, dim, next++, 1), slab(source, dim, position, 1));
  }
  return {result};
}

Metas infer_fill(Arguments arguments) {
  if (as_tensor(arguments[1]).rank() > 0) fail(ErrorKind::kRuntime, "the value must be 0-d");
  return {tensor_at(arguments, 0).meta()};
}

Tensors fill(Arguments arguments, const Metas&) {
  assign(tensor_at(arguments, 0), as_tensor(arguments[1]));
  return {tensor_at(arguments, 0)};
}

Metas infer_copy(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  check_broadcasts_to(as_tensor(arguments[1]).shape(), x.shape());
  return {x.meta()};
}

Tensors copy(Arguments arguments, const Metas& results) {
  check_writable(tensor_at(arguments, 0));
  return fill(arguments, results);
}

}  // namespace

void add_movement(Table& table) {
  table.push_back({.name = "cast",
                   .parameters = {{"x", kTensor}, {"dtype", kDType}},
                   .infer = infer_cast,
                   .kernel = {cast},
                   .infers_unknown_extents = true});
  table.push_back({.name = "flip",
                   .parameters = {{"x", kTensor}, {"dims", kInts}},
                   .infer = infer_flip,
                   .kernel = {flip},
                   .infers_unknown_extents = true});
  table.push_back({.name = "cat",
                   .parameters = {{"tensors", kTensors}, {"dim", kInt, int64_t{0}}},
                   .infer = infer_cat,
                   .kernel = {cat}});
  table.push_back({.name = "index_select",
                   .parameters = {{"x", kTensor}, {"dim", kInt}, {"index", kTensor}},
                   .infer = infer_index_select,
                   .kernel = {index_select},
                   .fails_on_data = [](Arguments) { return true; }});
  table.push_back({.name = "fill_",
                   .parameters = {{"x", kTensor}, {"value", kOperand}},
                   .infer = infer_fill,
                   .kernel = {fill},
                   .mutation = Mutation::kData});
  table.push_back({.name = "copy_",
                   .parameters = {{"x", kTensor}, {"y", kOperand}},
                   .infer = infer_copy,
                   .kernel = {copy},
                   .mutation = Mutation::kData});
}

}  // namespace tensorsift::engine
