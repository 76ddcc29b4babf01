#include "triage/minimize/operand_edits.h"

#include <algorithm>

#include "reference/operators/invocation.h"
#include "triage/minimize/edits.h"

namespace tensorsift {

Value retyped(const Value& value, Container container, DType dtype) {
  Array array = value.array->copy();
  if (!is_complex(dtype)) array.dtype = component_of(array.dtype);
  array = convert(array, dtype, {});
  array.container = container;
  array.requires_grad = value.array->requires_grad && is_float(dtype);
  if (!is_complex(dtype)) {
    for (Element& element : array.storage->elements) element.imag = {};
  }
  return representative(Value::of(std::move(array)));
}

Case with_operands(Case test_case, const std::function<Value(const Value&)>& edit) {
  edit_arguments(test_case, edit);
  walk_code(test_case, [&](Node& node) {
    const Operator* row = node.kind == Node::Kind::kApply ? find_operator(node.name) : nullptr;
    for (size_t i = 0; i < node.children.size(); ++i) {
      Value& value = node.children[i].value;
      const bool is_plain_parameter =
          row != nullptr && i < row->parameters.size() && is_plain(row->parameters[i].role);
      if (value.array && (!is_plain_parameter || value.is(Container::kNumpyScalar)))
        value = edit(value);
    }
  });
  return test_case;
}

std::set<OperandType> operand_types(const Case& test_case) {
  std::set<OperandType> types;
  with_operands(test_case, [&](const Value& value) {
    types.emplace(value.array->container, value.array->dtype);
    return value;
  });
  return types;
}

Case with_operand_type(Case test_case, OperandType from, OperandType to) {
  test_case = with_operands(std::move(test_case), [&](const Value& value) {
    const bool matches = value.is(from.first) && value.array->dtype == from.second;
    return matches ? retyped(value, to.first, to.second) : value;
  });
  walk_code(test_case, [&](Node& node) {
    const bool names_it = node.value.kind == Value::Kind::kDType && node.value.dtype == from.second;
    if (names_it && from.first == Container::kTensor) node.value.dtype = to.second;
  });
  return test_case;
}

std::optional<Node> with_operator(Node node, const Operator& other) {
  const std::vector<Parameter>& own = find_operator(node.name)->parameters;
  const auto operand_count = [](const std::vector<Parameter>& parameters) {
    return std::ranges::count(parameters, false,
                              [](const Parameter& p) { return is_plain(p.role); });
  };
  const bool same_shape = own.size() == other.parameters.size() &&
                          operand_count(own) == operand_count(other.parameters);
  if (!same_shape) return std::nullopt;
  node.name = other.name;
  return node;
}

Element element_at(const Array& array, const Shape& coordinates) {
  Shape at(array.rank());
  for (int back = 1; back <= std::min<int>(array.rank(), coordinates.size()); ++back) {
    const int64_t coordinate = coordinates[coordinates.size() - back];
    at[array.rank() - back] = coordinate < array.shape[array.rank() - back] ? coordinate : 0;
  }
  return array[ravel(at, array.shape)];
}

Array filled(Array array, const Element& element) {
  array = array.copy();
  std::ranges::fill(array.storage->elements, element);
  return array;
}

Case with_one_element(Case test_case, const Shape& coordinates) {
  edit_arguments(test_case, [&coordinates](const Value& value) {
    if (value.is_scalar() || value.array->size() == 0) return value;
    Array array = filled(*value.array, element_at(*value.array, coordinates));
    array.shape = array.strides = {1};
    return Value::of(array.copy());
  });
  return test_case;
}

Case with_literal_argument(const Case& test_case, size_t position, const Dialect& dialect) {
  Case result = test_case;
  const auto make_literal = [&](int call, int statement, const Scope& frame) {
    if (statement > 0) return;
    const Value& argument = frame.variables.at(test_case.parameters[position]);
    result.calls[call][position] = Node::literal(representative(argument));
  };
  evaluate(test_case, dialect, {.before_statement = make_literal});
  return result;
}

}  // namespace tensorsift
