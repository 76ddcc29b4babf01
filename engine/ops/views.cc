// Operators whose result shares storage with their argument.
#include "engine/ops/views.h"

#include <algorithm>

#include "engine/faults/kernels.h"

namespace tensorsift::engine {
namespace {

void erase_dim(Layout& layout, size_t dim) {
  layout.shape.erase(layout.shape.begin() + dim);
  layout.strides.erase(layout.strides.begin() + dim);
}

void swap_dims(Layout& layout, size_t first, size_t second) {
  std::swap(layout.shape[first], layout.shape[second]);
  std::swap(layout.strides[first], layout.strides[second]);
}

Layout transpose(Layout layout, Arguments arguments) {
  const size_t first = wrap_dim(int_at(arguments, 1), layout.shape.size());
  const size_t second = wrap_dim(int_at(arguments, 2), layout.shape.size());
  if (first != second) swap_dims(layout, first, second);
  return layout;
}

Layout permute(Layout layout, Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Ints& dims = ints_at(arguments, 1);
  if (dims.size() != x.rank()) fail(ErrorKind::kRuntime, "every dim must be listed");
  dim_mask(dims, x.rank());
  for (size_t i = 0; i < dims.size(); ++i) {
    const size_t dim = wrap_dim(dims[i], x.rank());
    layout.shape[i] = x.shape()[dim];
    layout.strides[i] = x.strides()[dim];
  }
  return layout;
}

Layout movedim(Layout layout, Arguments arguments) {
  size_t dim = wrap_dim(int_at(arguments, 1), layout.shape.size());
  const size_t destination = wrap_dim(int_at(arguments, 2), layout.shape.size());
  for (; dim < destination; ++dim) swap_dims(layout, dim, dim + 1);
  for (; dim > destination; --dim) swap_dims(layout, dim, dim - 1);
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
  if (faults::kNarrowIgnoresOffset.is_on()) layout.offset = 0;
  layout.offset += start * layout.strides[dim];
  return layout;
}

Layout select(Layout layout, Arguments arguments) {
  if (layout.shape.empty()) fail(ErrorKind::kIndex, "cannot select from a 0-d tensor");
  select_position(layout, wrap_dim(int_at(arguments, 1), layout.shape.size()),
                  int_at(arguments, 2));
  return layout;
}

// Of the first two dims, which a last one replaces.
Layout diagonal(Layout layout, Arguments arguments) {
  if (layout.shape.size() < 2) fail(ErrorKind::kIndex, "expected at least two dims");
  const int64_t offset = std::clamp(int_at(arguments, 1), -layout.shape[0], layout.shape[1]);
  const size_t shifted = offset < 0 ? 0 : 1;
  layout.shape[shifted] -= std::abs(offset);
  layout.offset += std::abs(offset) * layout.strides[shifted];
  layout.shape.push_back(std::min(layout.shape[0], layout.shape[1]));
  layout.strides.push_back(layout.strides[0] + layout.strides[1]);
  erase_dim(layout, 1);
  erase_dim(layout, 0);
  return layout;
}

Layout unfold(Layout layout, Arguments arguments) {
  if (layout.shape.empty()) fail(ErrorKind::kRuntime, "cannot unfold a 0-d tensor");
  unfold_dim(layout, wrap_dim(int_at(arguments, 1), layout.shape.size()), int_at(arguments, 2),
             int_at(arguments, 3));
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
  return {reshaped(tensor_at(arguments, 0), results[0].shape)};
}

Metas infer_flatten(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  return {{x.dtype(), {x.numel()}}};
}

Tensors flatten(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const bool copies = faults::kFlattenCopiesZeroDim.is_on() && x.rank() == 0;
  return {reshaped(copies ? copy_as(x, x.dtype()) : x, results[0].shape)};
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
          }},
          .may_return_view = true};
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

void unfold_dim(Layout& layout, size_t dim, int64_t size, int64_t step) {
  const int64_t extent = layout.shape[dim];
  if (size < 0 || size > extent || step <= 0) {
    fail(ErrorKind::kRuntime, "no window of " + std::to_string(size) + " at a step of " +
                                  std::to_string(step) + " fits extent " + std::to_string(extent));
  }
  layout.shape.push_back(size);
  layout.strides.push_back(layout.strides[dim]);
  layout.shape[dim] = (extent - size) / step + 1;
  if (layout.shape[dim] > 1) layout.strides[dim] *= step;  // A huge step would overflow.
  element_count(layout.shape);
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
  const auto add_view_if_contiguous = [&](Operator op) {
    op.may_return_view = true;
    table.push_back(std::move(op));
  };
  const Parameter x{"x", kTensor};
  const auto infer_same = [](Arguments arguments) { return Metas{tensor_at(arguments, 0).meta()}; };
  add_view_if_contiguous({"reshape", {x, {"shape", kInts}}, infer_reshape, {reshape}});
  add_view_if_contiguous({"flatten", {x}, infer_flatten, {flatten}});
  add_view_if_contiguous({"contiguous", {x}, infer_same, {reshape}});
  table.push_back(view_row("detach", {}, [](Layout layout, Arguments) { return layout; }));
  add_with_layout_change(table, "transpose", {{"dim0", kInt}, {"dim1", kInt}}, transpose);
  add_with_layout_change(table, "squeeze", {{"dim", kInt}}, squeeze);
  add_with_layout_change(table, "unsqueeze", {{"dim", kInt}}, unsqueeze);
  table.push_back(view_row("permute", {{"dims", kInts}}, permute));
  table.push_back(view_row("movedim", {{"source", kInt}, {"destination", kInt}}, movedim));
  table.push_back(view_row("diagonal", {{"offset", kInt, int64_t{0}}}, diagonal));
  table.push_back(view_row("unfold", {{"dim", kInt}, {"size", kInt}, {"step", kInt}}, unfold));
  table.push_back(view_row("expand", {{"shape", kInts}}, expand));
  table.push_back(view_row("narrow", {{"dim", kInt}, {"start", kInt}, {"length", kInt}}, narrow));
  table.push_back(view_row("select", {{"dim", kInt}, {"index", kInt}}, select));
}

}  // namespace tensorsift::engine
