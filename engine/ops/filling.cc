// Operators that give every element of a new or an existing tensor its value.
#include <numeric>

#include "engine/ops/family.h"

namespace tensorsift::engine {
namespace {

Tensor filled(const Meta& meta, const Argument& value) {
  Tensor result = Tensor::zeros(meta.dtype, meta.shape);
  assign(result, as_tensor(value));
  return result;
}

Metas infer_like(Arguments arguments) { return {tensor_at(arguments, 0).meta()}; }

Operator like_row(const char* name, std::vector<Parameter> parameters, Kernel::Function kernel) {
  return {.name = name,
          .parameters = std::move(parameters),
          .infer = infer_like,
          .kernel = {std::move(kernel)},
          .infers_unknown_extents = true};
}

Meta created(Arguments arguments, Shape shape) {
  element_count(shape);
  return {std::get<DType>(arguments.back()), std::move(shape)};
}

Metas infer_full(Arguments arguments) { return {created(arguments, ints_at(arguments, 0))}; }

Tensors full(Arguments arguments, const Metas& results) {
  return {filled(results[0], arguments[1])};
}

Metas infer_arange(Arguments arguments) {
  kRealNumbers.check(std::get<DType>(arguments[1]));
  return {created(arguments, {int_at(arguments, 0)})};
}

Tensors arange(Arguments arguments, const Metas& results) {
  std::vector<int64_t> values(int_at(arguments, 0));
  std::iota(values.begin(), values.end(), int64_t{0});
  return {make_tensor(results[0], values)};
}

Metas infer_eye(Arguments arguments) {
  return {created(arguments, Shape(2, int_at(arguments, 0)))};
}

Tensors eye(Arguments arguments, const Metas& results) {
  const int64_t size = int_at(arguments, 0);
  const Tensor result = Tensor::zeros(results[0].dtype, results[0].shape);
  assign(result.view({{size}, {size + 1}}), as_tensor(true));
  return {result};
}

Metas infer_fill(Arguments arguments) {
  if (as_tensor(arguments[1]).rank() > 0) fail(ErrorKind::kRuntime, "the value must be 0-d");
  return infer_like(arguments);
}

Tensors fill(Arguments arguments, const Metas&) {
  assign(tensor_at(arguments, 0), as_tensor(arguments[1]));
  return {tensor_at(arguments, 0)};
}

Metas infer_copy(Arguments arguments) {
  check_broadcasts_to(as_tensor(arguments[1]).shape(), tensor_at(arguments, 0).shape());
  return infer_like(arguments);
}

Tensors copy(Arguments arguments, const Metas& results) {
  check_writable(tensor_at(arguments, 0));
  return fill(arguments, results);
}

Metas infer_assign(Arguments arguments) {
  check_storable(tensor_at(arguments, 1).meta(), tensor_at(arguments, 0).meta());
  return infer_like(arguments);
}

}  // namespace

void add_filling(Table& table) {
  const Parameter x{"x", kTensor};
  const Parameter value{"value", kScalar};
  const Parameter size{"size", kInt};
  const auto constant = [](bool is_one) {
    return
        [is_one](Arguments, const Metas& results) { return Tensors{filled(results[0], is_one)}; };
  };
  table.push_back(like_row("zeros_like", {x}, constant(false)));
  table.push_back(like_row("ones_like", {x}, constant(true)));
  table.push_back(like_row("full_like", {x, value}, full));
  table.push_back(
      {"full", {{"shape", kInts}, value, {"dtype", kDType, DType::kFloat32}}, infer_full, {full}});
  table.push_back({"arange", {size, {"dtype", kDType, DType::kInt64}}, infer_arange, {arange}});
  table.push_back({"eye", {size, {"dtype", kDType, DType::kFloat32}}, infer_eye, {eye}});

  const auto add_write = [&](Operator op) {
    op.mutation = Mutation::kData;
    table.push_back(std::move(op));
  };
  add_write({"fill_", {x, {"value", kOperand}}, infer_fill, {fill}});
  add_write({"copy_", {x, {"y", kOperand}}, infer_copy, {copy}});
  // What `out=` does with a result: a copy that neither broadcasts nor lowers the category.
  add_write({"assign_", {x, {"y", kTensor}}, infer_assign, {copy}});
}

}  // namespace tensorsift::engine
