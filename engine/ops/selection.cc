// Elementwise operators that choose among their operands.
#include "engine/ops/elementwise.h"

namespace tensorsift::engine {
namespace {

DType where_dtype(Arguments arguments) {
  check_mask_dtype(tensor_at(arguments, 0));
  return common_dtype(arguments.subspan(1));
}

DType masked_fill_dtype(Arguments arguments) {
  check_mask_dtype(tensor_at(arguments, 1));
  if (as_tensor(arguments[2]).rank() > 0) fail(ErrorKind::kRuntime, "the value must be 0-d");
  return first_dtype(arguments);
}

constexpr auto kWhere = []<typename T>(T condition, T x, T y) { return condition != T{} ? x : y; };
constexpr auto kMaskedFill = []<typename T>(T x, T mask, T value) {
  return kWhere(mask, value, x);
};

Metas infer_clamp(Arguments arguments) {
  if (is_none(arguments[1]) && is_none(arguments[2])) {
    fail(ErrorKind::kRuntime, "at least one of min and max is needed");
  }
  const DType dtype = common_dtype(arguments);
  kRealNumbers.check(dtype);
  return {{dtype, tensor_at(arguments, 0).shape()}};
}

Tensors clamp(Arguments arguments, const Metas& results) {
  const Meta& result = results[0];
  return dispatch(result.dtype, [&]<Real T>(T) {
    std::vector<T> values = load<T>(promoted(arguments[0], result.dtype, result.shape));
    const auto limit = [&](const Argument& bound, auto exceeds) {
      if (is_none(bound)) return;
      const T edge = load<T>(promoted(bound, result.dtype, {}))[0];
      for (T& value : values) {
        if (is_nan(edge) || exceeds(value, edge)) value = edge;
      }
    };
    limit(arguments[1], std::less<T>{});
    limit(arguments[2], std::greater<T>{});
    return make_tensor(result, values);
  });
}

}  // namespace

void add_selection(Table& table) {
  ElementwiseRows<3>{table, {{{"condition", kTensor}, {"x", kOperand}, {"y", kOperand}}}}.add(
      "where", {.domain = kAnyDType, .operand_dtype = where_dtype, .has_in_place = false}, kWhere);
  ElementwiseRows<3>{table, {{{"x", kTensor}, {"mask", kTensor}, {"value", kOperand}}}}.add(
      "masked_fill", {.domain = kAnyDType, .operand_dtype = masked_fill_dtype}, kMaskedFill);
  add_with_in_place(
      table, {.name = "clamp",
              .parameters = {{"x", kTensor}, {"min", kScalar, None{}}, {"max", kScalar, None{}}},
              .infer = infer_clamp,
              .kernel = {clamp},
              .infers_unknown_extents = true,
              .is_elementwise = true});
}

}  // namespace tensorsift::engine
