// The operators that programs run on SelectedRows. These are their dense kernels.
#include <algorithm>

#include "engine/ops/eigen.h"
#include "engine/ops/paddle/families.h"

namespace tensorsift::engine {
namespace {

// The list, after the tensor that `accumulate` puts before it.
Tensors summands_of(Arguments arguments) {
  Tensors summands;
  for (const Argument& argument : arguments) {
    std::ranges::copy(tensors_in(argument), std::back_inserter(summands));
  }
  return summands;
}

bool has_elements(const Tensor& x) { return x.numel() > 0; }

Metas infer_add_n(Arguments arguments) {
  const Tensors summands = summands_of(arguments);
  if (summands.empty()) fail(ErrorKind::kValue, "expected at least one tensor");
  const auto first = std::ranges::find_if(summands, has_elements);
  const Meta& result = (first == summands.end() ? summands[0] : *first).meta();
  kRealNumbers.check(result.dtype);
  for (const Tensor& x : summands) {
    if (x.dtype() != result.dtype || (has_elements(x) && x.shape() != result.shape)) {
      fail(ErrorKind::kValue, to_string(x.meta()) + " cannot be added to " + to_string(result));
    }
  }
  return {result};
}

Tensors add_n(Arguments arguments, const Metas& results) {
  return dispatch(results[0].dtype, [&]<Real T>(T) {
    std::vector<T> total(element_count(results[0].shape));
    for (const Tensor& x : summands_of(arguments)) {
      std::vector<T> values = load<T>(x);
      if (!values.empty()) as_array(total) += as_array(values);
    }
    return make_tensor(results[0], total);
  });
}

Metas infer_selected_rows(Arguments arguments) {
  Meta result = tensor_at(arguments, 0).meta();
  const Tensor& rows = tensor_at(arguments, 1);
  kFloats.check(result.dtype);
  check_index_vector(rows);
  if (result.shape.empty() || result.shape[0] != rows.numel()) {
    fail(ErrorKind::kValue, "rows needs one entry per row of value");
  }
  result.shape[0] = int_at(arguments, 2);
  element_count(result.shape);
  return {result};
}

Tensors selected_rows(Arguments arguments, const Metas& results) {
  const Shape& shape = results[0].shape;
  const std::vector<int64_t> rows = load_positions(tensor_at(arguments, 1), shape[0]);
  return {make_tensor(results[0], scatter_slices(tensor_at(arguments, 0), 0, rows, shape))};
}

Metas infer_share_data(Arguments arguments) { return {tensor_at(arguments, 0).meta()}; }

Tensors share_data(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  return {x.view(x.layout())};
}

}  // namespace

void add_summation(Table& table) {
  table.push_back({.name = "add_n",
                   .parameters = {{"tensors", kTensors}},
                   .infer = infer_add_n,
                   .kernel = {add_n}});
  add_with_in_place(table, {.name = "accumulate",
                            .parameters = {{"x", kTensor}, {"tensors", kTensors}},
                            .infer = infer_add_n,
                            .kernel = {add_n}});
  table.push_back({.name = "selected_rows",
                   .parameters = {{"value", kTensor}, {"rows", kTensor}, {"height", kInt}},
                   .infer = infer_selected_rows,
                   .kernel = {selected_rows},
                   .fails_on_data = always});
  table.push_back({.name = "share_data",
                   .parameters = {{"x", kTensor}},
                   .infer = infer_share_data,
                   .kernel = {share_data},
                   .infers_unknown_extents = true,
                   .may_return_view = true});
}

}  // namespace tensorsift::engine
