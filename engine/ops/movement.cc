// Operators that copy elements without computing on them.
#include <algorithm>
#include <cstring>

#include "engine/faults/kernels.h"
#include "engine/ops/views.h"

namespace tensorsift::engine {
namespace {

Metas infer_clone(Arguments arguments) { return {tensor_at(arguments, 0).meta()}; }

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

Metas infer_roll(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  if (x.rank() == 0) fail(ErrorKind::kIndex, "cannot roll a 0-d tensor");
  wrap_dim(int_at(arguments, 2), x.rank());
  return {x.meta()};
}

Tensors roll(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor result = Tensor::zeros(x.dtype(), x.shape());
  const size_t dim = wrap_dim(int_at(arguments, 2), x.rank());
  const int64_t extent = x.shape()[dim];
  if (extent == 0) return {result};
  int64_t wrapped = int_at(arguments, 1) % extent;
  if (wrapped < 0) wrapped += extent;
  const int64_t kept = extent - wrapped;
  assign(slab(result, dim, wrapped, kept), slab(x, dim, 0, kept));
  assign(slab(result, dim, 0, wrapped), slab(x, dim, kept, wrapped));
  return {result};
}

// Each dim of the result as two: one that counts the repeats, then the tensor's own.
Layout tiles_of(Arguments arguments) {
  Layout source = tensor_at(arguments, 0).layout();
  Ints repeats = ints_at(arguments, 1);
  while (source.shape.size() < repeats.size()) insert_dim(source, 0);
  repeats.insert(repeats.begin(), source.shape.size() - repeats.size(), 1);
  Layout tiles{.offset = source.offset};
  for (size_t dim = 0; dim < repeats.size(); ++dim) {
    tiles.shape.insert(tiles.shape.end(), {repeats[dim], source.shape[dim]});
    tiles.strides.insert(tiles.strides.end(), {0, source.strides[dim]});
  }
  element_count(tiles.shape);
  return tiles;
}

Metas infer_tile(Arguments arguments) {
  const Shape pairs = tiles_of(arguments).shape;
  Shape shape;
  for (size_t i = 0; i < pairs.size(); i += 2) shape.push_back(pairs[i] * pairs[i + 1]);
  return {{tensor_at(arguments, 0).dtype(), shape}};
}

Tensors tile(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  return {reshaped(copy_as(x.view(tiles_of(arguments)), x.dtype()), results[0].shape)};
}

Metas infer_triangle(Arguments arguments) {
  if (tensor_at(arguments, 0).rank() < 2) fail(ErrorKind::kRuntime, "expected at least two dims");
  return infer_clone(arguments);
}

template <bool kLower>
Tensors triangle(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor result = copy_as(x, x.dtype());
  const int64_t rows = x.shape()[x.rank() - 2];
  const int64_t columns = x.shape().back();
  const int64_t diagonal = std::clamp(int_at(arguments, 1), -rows, columns);
  const size_t size = item_size(x.dtype());
  for (int64_t row = 0, count = x.numel(); row * columns < count; ++row) {
    const int64_t line = faults::kTriangleSpansBatch.is_on() ? row : row % rows;
    const int64_t edge = std::clamp<int64_t>(line + diagonal + kLower, 0, columns);
    // Zero is all zero bytes in every dtype.
    std::memset(result.storage().write() + (row * columns + (kLower ? edge : 0)) * size, 0,
                (kLower ? columns - edge : edge) * size);
  }
  return {result};
}

// `widths` holds (before, after) for the last dim, then for the one before it, and so on.
Metas infer_pad(Arguments arguments) {
  Meta result = tensor_at(arguments, 0).meta();
  const Ints& widths = ints_at(arguments, 1);
  if (widths.size() % 2 != 0 || widths.size() / 2 > result.shape.size()) {
    fail(ErrorKind::kRuntime, "expected two widths for each of the last dims");
  }
  for (size_t i = 0; i < widths.size(); ++i) {
    result.shape.rbegin()[i / 2] += element_count({widths[i]});
  }
  return {result};
}

Tensors pad(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const Ints& widths = ints_at(arguments, 1);
  const Tensor result = Tensor::zeros(x.dtype(), results[0].shape);
  assign(result, as_tensor(arguments[2]));
  Layout interior{x.shape(), result.strides()};
  for (size_t i = 0; i < widths.size(); i += 2) {
    interior.offset += widths[i] * interior.strides.rbegin()[i / 2];
  }
  assign(result.view(std::move(interior)), x);
  return {result};
}

Metas infer_diag_embed(Arguments arguments) {
  Meta result = tensor_at(arguments, 0).meta();
  if (result.shape.empty()) fail(ErrorKind::kIndex, "expected at least one dim");
  result.shape.push_back(result.shape.back());
  return {result};
}

Tensors diag_embed(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor result = Tensor::zeros(x.dtype(), results[0].shape);
  Layout diagonals{x.shape(), result.strides()};
  diagonals.strides.pop_back();
  ++diagonals.strides.back();
  assign(result.view(std::move(diagonals)), x);
  return {result};
}

// As in PyTorch, a tensor of shape [0] joins tensors of any shape.
bool cat_ignores(const Tensor& part) { return part.rank() == 1 && part.shape()[0] == 0; }

Metas infer_cat(Arguments arguments) {
  const auto& parts = std::get<Tensors>(arguments[0]);
  if (parts.empty()) fail(ErrorKind::kValue, "expected at least one tensor");
  DType dtype = parts[0].dtype();
  for (const Tensor& part : parts) {
    if (part.rank() == 0) fail(ErrorKind::kRuntime, "cannot concatenate a 0-d tensor");
    if (!faults::kCatKeepsFirstDType.is_on()) dtype = promote(dtype, part.dtype());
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

Metas infer_stack(Arguments arguments) {
  const auto& parts = std::get<Tensors>(arguments[0]);
  if (parts.empty()) fail(ErrorKind::kValue, "expected at least one tensor");
  Meta result = parts[0].meta();
  for (const Tensor& part : parts) {
    if (part.shape() != result.shape) fail(ErrorKind::kRuntime, "the shapes differ");
    result.dtype = promote(result.dtype, part.dtype());
  }
  const size_t dim = wrap_dim(int_at(arguments, 1), result.shape.size() + 1);
  result.shape.insert(result.shape.begin() + dim, std::ssize(parts));
  return {result};
}

Tensors stack(Arguments arguments, const Metas& results) {
  const Tensor result = Tensor::zeros(results[0].dtype, results[0].shape);
  const size_t dim = wrap_dim(int_at(arguments, 1), result.rank());
  int64_t next = 0;
  for (const Tensor& part : std::get<Tensors>(arguments[0])) {
    Layout place = result.layout();
    select_position(place, dim, next++);
    assign(result.view(std::move(place)), part);
  }
  return {result};
}

}  // namespace

void add_movement(Table& table) {
  const Parameter x{"x", kTensor};
  table.push_back({.name = "cast",
                   .parameters = {x, {"dtype", kDType}},
                   .infer = infer_cast,
                   .kernel = {cast},
                   .infers_unknown_extents = true,
                   .is_elementwise = true});
  table.push_back({.name = "clone",
                   .parameters = {x},
                   .infer = infer_clone,
                   .kernel = {cast},
                   .infers_unknown_extents = true,
                   .is_elementwise = true});
  table.push_back({.name = "flip",
                   .parameters = {x, {"dims", kInts}},
                   .infer = infer_flip,
                   .kernel = {flip},
                   .infers_unknown_extents = true});
  table.push_back({"roll", {x, {"shift", kInt}, {"dim", kInt}}, infer_roll, {roll}});
  table.push_back({"tile", {x, {"repeats", kInts}}, infer_tile, {tile}});
  table.push_back(
      {"pad", {x, {"widths", kInts}, {"value", kScalar, int64_t{0}}}, infer_pad, {pad}});
  table.push_back({"diag_embed", {x}, infer_diag_embed, {diag_embed}});

  const std::vector<Parameter> banded = {x, {"diagonal", kInt, int64_t{0}}};
  add_with_in_place(table, {"tril", banded, infer_triangle, {triangle<true>}});
  add_with_in_place(table, {"triu", banded, infer_triangle, {triangle<false>}});

  const std::vector<Parameter> joined = {{"tensors", kTensors}, {"dim", kInt, int64_t{0}}};
  table.push_back({"cat", joined, infer_cat, {cat}});
  table.push_back({"stack", joined, infer_stack, {stack}});
}

}  // namespace tensorsift::engine
