// Elementwise operators that choose among their operands.
#include "engine/ops/arithmetic.h"
#include "engine/ops/family.h"

namespace tensorsift::engine {
namespace {

Metas infer_where(Arguments arguments) {
  if (tensor_at(arguments, 0).dtype() != DType::kBool) {
    fail(ErrorKind::kRuntime, "the condition must be bool");
  }
  return {{common_dtype(arguments.subspan(1)), common_shape(arguments)}};
}

Tensors where(Arguments arguments, const Metas& results) {
  const Meta& result = results[0];
  const auto condition = load<int64_t>(tensor_at(arguments, 0).broadcast_to(result.shape));
  return dispatch(result.dtype, [&]<typename T>(T) {
    std::vector<T> chosen = load<T>(promoted(arguments[1], result.dtype, result.shape));
    const std::vector<T> otherwise = load<T>(promoted(arguments[2], result.dtype, result.shape));
    for (size_t i = 0; i < chosen.size(); ++i) {
      if (condition[i] == 0) chosen[i] = otherwise[i];
    }
    return make_tensor(result, chosen);
  });
}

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
  table.push_back({.name = "where",
                   .parameters = {{"condition", kTensor}, {"x", kOperand}, {"y", kOperand}},
                   .infer = infer_where,
                   .kernel = {where},
                   .infers_unknown_extents = true});
  add_with_in_place(
      table, {.name = "clamp",
              .parameters = {{"x", kTensor}, {"min", kScalar, None{}}, {"max", kScalar, None{}}},
              .infer = infer_clamp,
              .kernel = {clamp},
              .infers_unknown_extents = true});
}

}  // namespace tensorsift::engine
