// Reading and writing through a basic index.
#include <algorithm>

#include "engine/ops/views.h"

namespace tensorsift::engine {
namespace {

void apply_slice(Layout& layout, size_t dim, const Slice& slice) {
  const int64_t step = slice.step.value_or(1);
  if (step <= 0) fail(ErrorKind::kValue, "step must be greater than zero");
  const int64_t extent = layout.shape[dim];
  const auto resolve = [extent](int64_t bound) {
    return std::clamp<int64_t>(bound < 0 ? bound + extent : bound, 0, extent);
  };
  const int64_t start = resolve(slice.start.value_or(0));
  const int64_t stop = resolve(slice.stop.value_or(extent));
  layout.shape[dim] = stop > start ? (stop - start - 1) / step + 1 : 0;
  layout.offset += start * layout.strides[dim];
  if (layout.shape[dim] > 1) layout.strides[dim] *= step;  // A huge step would overflow.
}

Layout apply_index(Layout layout, Arguments arguments) {
  const auto& index = std::get<Index>(arguments[1]);
  size_t consumed = 0;
  size_t ellipses = 0;
  for (const IndexItem& item : index) {
    consumed += std::holds_alternative<int64_t>(item) || std::holds_alternative<Slice>(item);
    ellipses += std::holds_alternative<Ellipsis>(item);
  }
  if (consumed > layout.shape.size()) fail(ErrorKind::kIndex, "too many indices");
  if (ellipses > 1) fail(ErrorKind::kIndex, "an index may have only one ellipsis");
  const size_t skipped = layout.shape.size() - consumed;
  size_t dim = 0;
  for (const IndexItem& item : index) {
    if (const auto* position = std::get_if<int64_t>(&item)) {
      select_position(layout, dim, *position);
    } else if (const auto* slice = std::get_if<Slice>(&item)) {
      apply_slice(layout, dim++, *slice);
    } else if (std::holds_alternative<NewAxis>(item)) {
      insert_dim(layout, dim++);
    } else {
      dim += skipped;
    }
  }
  return layout;
}

// An assigned value may have more dims than its target, if the extra leading ones are 1.
Tensor assigned_value(Arguments arguments, size_t target_rank) {
  const Tensor value = as_tensor(arguments[2]);
  Layout layout = value.layout();
  while (layout.shape.size() > target_rank && layout.shape[0] == 1) select_position(layout, 0, 0);
  return value.view(std::move(layout));
}

Metas infer_setitem(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Shape target = apply_index(x.layout(), arguments).shape;
  check_broadcasts_to(assigned_value(arguments, target.size()).shape(), target);
  return {x.meta()};
}

Tensors setitem(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor target = x.view(apply_index(x.layout(), arguments));
  // Filling with one value gives the same result however elements overlap.
  if (is_tensor(arguments[2]) && tensor_at(arguments, 2).rank() > 0) check_writable(target);
  assign(target, assigned_value(arguments, target.rank()));
  return {x};
}

}  // namespace

void add_indexing(Table& table) {
  table.push_back(view_row("getitem", {{"index", kIndex}}, apply_index));
  table.push_back({.name = "setitem",
                   .parameters = {{"x", kTensor}, {"index", kIndex}, {"value", kOperand}},
                   .infer = infer_setitem,
                   .kernel = {setitem},
                   .mutation = Mutation::kData});
}

}  // namespace tensorsift::engine
