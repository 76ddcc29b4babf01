#include "targets/twins.h"

#include <algorithm>

namespace tensorsift {
namespace {

std::optional<Case> with_python_scalars(Case test_case) {
  bool changed = false;
  const auto replace = [&changed](Node& node) {
    if (!node.value.array && !node.value.collection) return;
    node.value = node.value.deep_copy();
    for_each_array(node.value, [&changed](Array& array) {
      if (array.container != Container::kNumpyScalar) return;
      array.container = Container::kPythonScalar;
      array.dtype = python_dtype(category_of(array.dtype));
      changed = true;
    });
  };
  walk_code(test_case, replace);
  for (Call& call : test_case.calls) {
    for (Node& argument : call) walk(argument, replace);
  }
  return changed ? std::optional(std::move(test_case)) : std::nullopt;
}

// Contiguous, and with an axis and an element at least.
Value plain_tensor(const Value& tensor) {
  Value plain = representative(tensor);
  Array& array = *plain.array;
  if (array.rank() == 0) array.shape = array.strides = {1};
  if (array.size() == 0) {
    std::ranges::replace(array.shape, 0, 1);
    array = Array::zeros(array.dtype, array.shape);
  }
  array.requires_grad = tensor.array->requires_grad;
  return plain;
}

std::optional<Case> with_plain_tensors(const Case& test_case, const Dialect& dialect) {
  const auto is_plain_already = [](const Node& argument) {
    const Array* array = argument.value.array.get();
    return array != nullptr && array->rank() > 0 && array->size() > 0;
  };
  if (std::ranges::all_of(test_case.calls, [&](const Call& call) {
        return std::ranges::all_of(call, is_plain_already);
      }))
    return std::nullopt;
  Case twin = test_case;
  std::set<DType> dtypes;
  bool has_a_zero_dim = false;
  const auto replace = [&](int call, int statement, const Scope& frame) {
    for (size_t i = 0; statement == 0 && i < twin.parameters.size(); ++i) {
      const Value& argument = frame.variables.at(twin.parameters[i]);
      if (!argument.is_tensor()) continue;
      twin.calls[call][i] = Node::literal(plain_tensor(argument));
      dtypes.insert(argument.array->dtype);
      has_a_zero_dim |= argument.array->rank() == 0;
    }
  };
  evaluate(test_case, dialect, {.before_statement = replace});
  // A 0-d tensor may be cast to the other's dtype, and so become a zero divisor.
  if (has_a_zero_dim && dtypes.size() > 1) return std::nullopt;
  return twin;
}

// Those of the tensors that the code computes, which promotion may change with their ranks. Nothing
// unless every call returns.
std::optional<std::vector<DType>> computed_dtypes(const Case& test_case, const Dialect& dialect) {
  std::set<const Node*> code;
  walk_code(test_case, [&code](const Node& node) { code.insert(&node); });
  std::vector<DType> dtypes;
  const auto note = [&](int, const Node& node, const Value& value) {
    if (value.is_tensor() && code.contains(&node)) dtypes.push_back(value.array->dtype);
  };
  const auto expected = try_evaluate(test_case, dialect, {.on_value = note});
  if (!expected || expected->used.has(Feature::kErrors)) return std::nullopt;
  return dtypes;
}

}  // namespace

std::vector<Case> plainer_twins(const Case& test_case, const Evaluation& expected,
                                const Error& error, const Dialect& dialect) {
  std::vector<Case> twins;
  // Arithmetic among NumPy scalars is not Python's: np.True_ + np.True_ is a bool, and not 2.
  if (!expected.used.has(Feature::kNumpyArithmetic)) {
    std::optional<Case> twin = with_python_scalars(test_case);
    if (twin && try_evaluate(*twin, dialect)) twins.push_back(*std::move(twin));
  }
  const bool is_documented = std::ranges::any_of(
      dialect.documented_limits,
      [&error](const std::string& part) { return error.message.find(part) != std::string::npos; });
  if (is_documented || !test_case.is_program()) return twins;
  if (std::optional<Case> twin = with_plain_tensors(test_case, dialect)) {
    const auto dtypes = computed_dtypes(*twin, dialect);
    if (dtypes && dtypes == computed_dtypes(test_case, dialect)) twins.push_back(*std::move(twin));
  }
  return twins;
}

}  // namespace tensorsift
