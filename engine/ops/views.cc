// Operators whose result shares storage with their argument.
#include "engine/ops/views.h"

#include <algorithm>

namespace tensorsift::engine {
namespace {

void erase_dim(Layout& layout, size_t dim) {
  layout.shape.erase(layout.shape.begin() + dim);
  layout.strides.erase(layout.strides.begin() + dim);
}

Layout transpose(Layout layout, Arguments arguments) {
  const size_t first = wrap_dim(int_at(arguments, 1), layout.shape.size());
  const size_t second = wrap_dim(int_at(arguments, 2), layout.shape.size());
  if (first != second) {
    std::swap(layout.shape[first], layout.shape[second]);
    std::swap(layout.strides[first], layout.strides[second]);
  }
  return layout;
}

Layout permute(Layout layout, Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const std::vector<int64_t>& dims = ints_at(arguments, 1);
  if (dims.size() != x.rank()) fail(ErrorKind::kRuntime, "every dim must be listed");
  dim_mask(dims, x.rank());
  for (size_t i = 0; i < dims.size(); ++i) {
    const size_t dim = wrap_dim(dims[i], x.rank());
    layout.shape[i] = x.shape()[dim];
    layout.strides[i] = x.strides()[dim];
  }
  return layout;
}

Layout squeeze(Layout layout, Arguments arguments) {
  const size_t dim = wrap_dim(int_at(arguments, 1), layout.shape.size());
  if (!layout.shape.empty() && layout.shape[dim] == 1) erase_dim(layout, dim);
  return layout;
}

Layout unsqueeze(Layout layout, Arguments arguments) {
  insert_dim(layout, wrap_dim(int_at(arguments, 1), layout.shape.size() + 1));
  return layout;
}

Layout expand(Layout layout, Arguments arguments) {
  const Shape& target = ints_at(arguments, 1);
  if (target.size() < layout.shape.size()) fail(ErrorKind::kRuntime, "too few extents");
  const size_t added = target.size() - layout.shape.size();
  for (size_t dim = 0; dim < target.size(); ++dim) {
    if (dim < added) insert_dim(layout, dim);
    if (target[dim] == layout.shape[dim] || (target[dim] == -1 && dim >= added)) continue;
    if (layout.shape[dim] != 1) fail(ErrorKind::kRuntime, "only an extent of 1 can be expanded");
    layout.shape[dim] = target[dim];
    layout.strides[dim] = 0;
  }
  element_count(layout.shape);
  return layout;
}

Layout narrow(Layout layout, Arguments arguments) {
  if (layout.shape.empty()) fail(ErrorKind::kRuntime, "cannot narrow a 0-d tensor");
  int64_t start = int_at(arguments, 2);
  const int64_t length = int_at(arguments, 3);
  if (length < 0) fail(ErrorKind::kRuntime, "negative length");
  const size_t dim = wrap_dim(int_at(arguments, 1), layout.shape.size());
  const int64_t extent = layout.shape[dim];
  if (start < -extent || start > extent) fail(ErrorKind::kIndex, "start is out of range");
  if (start < 0) start += extent;
  if (length > extent - start) fail(ErrorKind::kRuntime, "start + length exceeds the extent");
  layout.shape[dim] = length;
  layout.offset += start * layout.strides[dim];
  return layout;
}

Layout select(Layout layout, Arguments arguments) {
  if (layout.shape.empty()) fail(ErrorKind::kIndex, "cannot select from a 0-d tensor");
  select_position(layout, wrap_dim(int_at(arguments, 1), layout.shape.size()),
                  int_at(arguments, 2));
  return layout;
}

Metas infer_reshape(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  Shape shape = ints_at(arguments, 1);
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    const int64_t rest = element_count(shape);
    if (rest == 0) fail(ErrorKind::kRuntime, "-1 is ambiguous beside an extent of 0");
    *free = x.numel() / rest;
  }
  if (element_count(shape) != x.numel()) {
    fail(ErrorKind::kRuntime,
         "cannot reshape " + format_shape(x.shape()) + " to " + to_string(arguments[1]));
  }
  return {{x.dtype(), shape}};
}

Tensors reshape(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor source = x.is_contiguous() ? x : copy_as(x, x.dtype());
  const Shape& shape = results[0].shape;
  return {source.view({shape, contiguous_strides(shape), source.offset()})};
}

// Adds the view, and the variant that gives the tensor itself the new layout.
void add_with_layout_change(Table& table, std::string_view name, std::vector<Parameter> parameters,
                            ViewRule rule) {
  Operator op = view_row(name, std::move(parameters), rule);
  table.push_back(op);
  op.name += '_';
  op.mutation = Mutation::kLayout;
  op.kernel.function = [rule](Arguments arguments, const Metas&) -> Tensors {
    const Tensor& x = tensor_at(arguments, 0);
    x.set_layout(rule(x.layout(), arguments));
    return {x};
  };
  table.push_back(std::move(op));
}

}  // namespace

Operator view_row(std::string_view name, std::vector<Parameter> parameters, ViewRule rule) {
  parameters.insert(parameters.begin(), {"x", kTensor});
  return {.name = std::string(name),
          .parameters = std::move(parameters),
          .infer = [rule](Arguments arguments) -> Metas {
            const Tensor& x = tensor_at(arguments, 0);
            return {{x.dtype(), rule(x.layout(), arguments).shape}};
          },
          .kernel = {[rule](Arguments arguments, const Metas&) -> Tensors {
            const Tensor& x = tensor_at(arguments, 0);
            return {x.view(rule(x.layout(), arguments))};
          }}};
}

void insert_dim(Layout& layout, size_t dim) {
  layout.shape.insert(layout.shape.begin() + dim, 1);
  layout.strides.insert(layout.strides.begin() + dim, 1);
}

void select_position(Layout& layout, size_t dim, int64_t position) {
  const int64_t extent = layout.shape[dim];
  if (position < -extent || position >= extent) {
    fail(ErrorKind::kIndex, "index " + std::to_string(position) + " is out of range for extent " +
                                std::to_string(extent));
  }
  layout.offset += (position < 0 ? position + extent : position) * layout.strides[dim];
  erase_dim(layout, dim);
}

Tensor slab(const Tensor& tensor, size_t dim, int64_t start, int64_t length) {
  Layout layout = tensor.layout();
  layout.shape[dim] = length;
  layout.offset += start * layout.strides[dim];
  return tensor.view(std::move(layout));
}

Tensor reshaped(const Tensor& tensor, const Shape& shape) {
  const Tensor source = tensor.is_contiguous() ? tensor : copy_as(tensor, tensor.dtype());
  return source.view({shape, contiguous_strides(shape), source.offset()});
}

void add_views(Table& table) {
  table.push_back({.name = "reshape",
                   .parameters = {{"x", kTensor}, {"shape", kInts}},
                   .infer = infer_reshape,
                   .kernel = {reshape}});
  add_with_layout_change(table, "transpose", {{"dim0", kInt}, {"dim1", kInt}}, transpose);
  add_with_layout_change(table, "squeeze", {{"dim", kInt}}, squeeze);
  add_with_layout_change(table, "unsqueeze", {{"dim", kInt}}, unsqueeze);
  table.push_back(view_row("permute", {{"dims", kInts}}, permute));
  table.push_back(view_row("expand", {{"shape", kInts}}, expand));
  table.push_back(view_row("narrow", {{"dim", kInt}, {"start", kInt}, {"length", kInt}}, narrow));
  table.push_back(view_row("select", {{"dim", kInt}, {"index", kInt}}, select));
}

}  // namespace tensorsift::engine
