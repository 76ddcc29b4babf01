#include "engine/ops/elementwise.h"

namespace tensorsift::engine {
namespace {

template <typename T>
std::vector<T> load_operand(const Argument& operand, DType dtype, const Shape& shape) {
  if (!is_tensor(operand))
    return std::vector<T>(element_count(shape), load_scalar<T>(operand, dtype));
  // Loading converts to T, which is all that promotion asks unless `dtype` is narrower.
  return load<T>(item_size(dtype) == sizeof(T) ? as_tensor(operand).broadcast_to(shape)
                                               : promoted(operand, dtype, shape));
}

OperandDTypes operand_dtypes(const ElementRule& rule, Arguments arguments, DType result) {
  DType dtype = rule.operand_dtype(arguments);
  if (category(result) > category(dtype)) dtype = result;
  const bool is_wide = rule.keeps_scalar_wide && category(dtype) == Category::kFloat;
  return {dtype, is_wide ? promote(dtype, DType::kFloat32) : dtype};
}

Tensors run_loop(const ElementRule& rule, const Loops& loops, Arguments arguments,
                 const Meta& result) {
  const auto [dtype, scalar_dtype] = operand_dtypes(rule, arguments, result.dtype);
  return dispatch(dtype, [&]<typename T>(T) {
    const Loop<T> loop = std::get<Loop<T>>(loops);
    if (loop == nullptr) fail_unsupported(dtype);
    absl::InlinedVector<std::vector<T>, 3> operands;
    for (const Argument& operand : arguments) {
      operands.push_back(
          load_operand<T>(operand, is_tensor(operand) ? dtype : scalar_dtype, result.shape));
    }
    loop(operands.data(), dtype);
    return make_tensor(result, operands[0]);
  });
}

}  // namespace

DType first_dtype(Arguments operands) { return tensor_at(operands, 0).dtype(); }

DType common_tensor_dtype(Arguments operands) {
  while (!is_tensor(operands.back())) operands = operands.first(operands.size() - 1);
  return common_dtype(operands);
}

void add_elementwise(Table& table, std::string_view name, std::span<const Parameter> parameters,
                     const ElementRule& rule, const Loops& loops) {
  Operator op{
      .name = std::string(name),
      .parameters = {parameters.begin(), parameters.end()},
      .infer = [rule](Arguments arguments) -> Metas {
        const DType dtype = rule.operand_dtype(arguments);
        rule.domain.check(dtype);
        return {{rule.result(dtype), common_shape(arguments)}};
      },
      .kernel = {[rule, loops](Arguments arguments, const Metas& results) {
        return run_loop(rule, loops, arguments, results[0]);
      }},
      .fails_on_data = rule.fails_on_data,
      .infers_unknown_extents = true,
      .is_elementwise = true,
      .operand_dtypes = [rule](Arguments arguments,
                               DType result) { return operand_dtypes(rule, arguments, result); }};
  if (rule.has_in_place) {
    add_with_in_place(table, std::move(op));
  } else {
    table.push_back(std::move(op));
  }
}

}  // namespace tensorsift::engine
