#include "triage/minimize/operand_edits.h"

#include <algorithm>

#include "reference/language/case_json.h"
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

bool holds_positions(const Node& node, size_t child) {
  return (node.kind == Node::Kind::kItem && child > 0) ||
         (node.kind == Node::Kind::kCall && node.children[0].name == "range");
}

Case with_operands(Case test_case, const std::function<Value(const Value&)>& edit) {
  edit_arguments(test_case, edit);
  const std::function<void(Node&, bool)> visit = [&](Node& node, bool is_setting) {
    Value& value = node.value;
    if (value.array && (!is_setting || value.is(Container::kNumpyScalar))) value = edit(value);
    const Operator* row = node.kind == Node::Kind::kApply ? find_operator(node.name) : nullptr;
    const bool is_index = node.kind == Node::Kind::kTuple || node.kind == Node::Kind::kSlice;
    for (size_t i = 0; i < node.children.size(); ++i) {
      const Role role =
          row != nullptr && i < row->parameters.size() ? row->parameters[i].role : Role::kOperand;
      visit(node.children[i],
            (is_setting && is_index) || holds_positions(node, i) || is_plain(role));
    }
  };
  for (std::vector<Node>* statements : {&test_case.preamble, &test_case.body}) {
    for (Node& statement : *statements) visit(statement, false);
  }
  return test_case;
}

std::set<OperandType> operand_types(const Case& test_case) {
  std::set<OperandType> types;
  with_operands(test_case, [&](const Value& value) {
    types.emplace(value.array->container, value.array->dtype);
    return value;
  });
  walk_code(test_case, [&types](const Node& node) {
    if (node.value.kind == Value::Kind::kDType) types.emplace(Container::kTensor, node.value.dtype);
  });
  return types;
}

Case with_operand_types(Case test_case, const std::map<OperandType, OperandType>& replacements,
                        Limits limits) {
  test_case = with_operands(std::move(test_case), [&](const Value& value) {
    const auto found = replacements.find({value.array->container, value.array->dtype});
    if (found == replacements.end()) return value;
    const auto& [container, dtype] = found->second;
    const Value result = retyped(value, container, dtype);
    for (int64_t i = 0; limits == Limits::kFollow && i < value.array->size(); ++i) {
      const Wide number = (*value.array)[i].real.point();
      const DTypeInfo& own = info(component_of(value.array->dtype));
      const DTypeInfo& other = info(component_of(dtype));
      Interval& element = (*result.array)[i].real;
      if (std::isfinite(number) && std::abs(number) > own.highest / 2) {
        element = Interval::exactly(number < 0 ? other.lowest : other.highest);
      } else if (std::isnormal(number) && is_float(value.array->dtype) && is_float(dtype)) {
        const Wide power = std::log(other.highest) / std::log(own.highest);
        element = Interval::exactly(
            round_to(std::copysign(std::pow(std::abs(number), power), number), dtype));
      }
    }
    return result;
  });
  walk_code(test_case, [&](Node& node) {
    const auto found = replacements.find({Container::kTensor, node.value.dtype});
    if (node.value.kind == Value::Kind::kDType && found != replacements.end())
      node.value.dtype = found->second.second;
  });
  return test_case;
}

std::vector<std::string> changed_settings(const Node& use) {
  const std::vector<Parameter>& parameters = find_operator(use.name)->parameters;
  std::vector<std::string> names;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::optional<Value>& usual = parameters[i].default_value;
    if (usual &&
        serialize({.body = {use.children[i]}}) != serialize({.body = {Node::literal(*usual)}}))
      names.push_back(parameters[i].name);
  }
  return names;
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

Case with_ones(Case test_case) {
  edit_arguments(test_case, [](const Value& value) {
    Array array = filled(*value.array, {Interval::exactly(1)});
    array.requires_grad = value.array->requires_grad;
    return Value::of(std::move(array));
  });
  return test_case;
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
