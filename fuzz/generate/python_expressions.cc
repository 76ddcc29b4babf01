#include "fuzz/generate/python_expressions.h"

#include <algorithm>

namespace tensorsift {
namespace {

using Kind = Node::Kind;

Category draw_category(Choices& choices) {
  return static_cast<Category>(choices.weighted({8, 46, 42, 4}));
}

Node draw_size(Draft& draft) {
  const Node x = some_tensor(draft, draft.dtypes);
  const int rank = draft.peek(x)->array->rank();
  if (rank == 0) return attribute(x, "ndim");
  if (draft.choices.percent(20)) return call_of(Node::variable("len"), {x});
  return Node::of(Kind::kItem,
                  {attribute(x, "shape"), integer_node(draft.choices.between(-1, rank - 1))});
}

Node draw_numpy_operand(Draft& draft, DTypeSet dtypes) {
  Choices& choices = draft.choices;
  const auto fits = [dtypes](const Value& value) {
    return (value.is(Container::kNdarray) || value.is(Container::kNumpyScalar)) &&
           dtypes.contains(value.array->dtype);
  };
  if (const auto variable = choices.percent(50) ? draft.pick_variable(fits) : std::nullopt)
    return *variable;
  const bool is_array = choices.percent(60);
  Array array = draw_array(choices, draw_dtype(choices, dtypes), is_array ? Shape{9} : Shape{},
                           draft.flavour());
  array.container = is_array ? Container::kNdarray : Container::kNumpyScalar;
  return draft.parameter(Node::literal(Value::of(std::move(array))));
}

}  // namespace

Node draw_element(Draft& draft) {
  Node x = some_tensor(draft, draft.dtypes);
  const Shape shape = draft.peek(x)->array->shape;
  if (shape.empty()) return x;
  Node index = Node::of(Kind::kTuple, {});
  for (int64_t extent : shape)
    index.children.push_back(integer_node(draft.choices.below(std::max<int64_t>(extent, 1))));
  return Node::of(Kind::kItem, {x, shape.size() == 1 ? index.children[0] : index});
}

std::string draw_symbol(Draft& draft, bool may_compare) {
  Choices& choices = draft.choices;
  switch (choices.weighted({60, 20, may_compare ? 14 : 0, 6})) {
    case 0:
      return choices.pick({"add", "add", "sub", "mul", "mul", "div"});
    case 1:
      return choices.pick({"floor_divide", "remainder", "pow"});
    case 2:
      return choices.pick({"eq", "ne", "lt", "le", "gt", "ge"});
    default:
      return choices.pick(
          {"bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"});
  }
}

Node draw_attribute(Draft& draft, bool misused) {
  const auto& attributes = draft.dialect().attributes;
  auto entry = draft.choices.pick(attributes);
  Node read = attribute(some_tensor(draft, draft.dtypes), entry.first);
  const bool is_method = entry.second.access == Attribute::Access::kMethod;
  if (is_method != misused) return call_of(std::move(read));
  // Merely reading a method is no error; computing with it is.
  return is_method ? binary("add", some_tensor(draft, draft.dtypes), read) : read;
}

Node draw_number(Draft& draft, int depth) {
  Choices& choices = draft.choices;
  const int nested = depth > 0 ? 1 : 0;
  switch (choices.weighted({40, 16, 10, draft.features.has(Feature::kTensorValues) ? 5 : 0,
                            22 * nested, 6 * nested, 3 * nested})) {
    case 0:
      return some_scalar(draft, draw_category(choices));
    case 1:
      return draw_size(draft);
    case 2:
      return draw_attribute(draft, false);
    case 3:
      return call_of(attribute(draw_element(draft), "item"));
    case 4: {
      const Node left = draw_number(draft, depth - 1);
      return binary(draw_symbol(draft, true), left, draw_number(draft, depth - 1));
    }
    case 5: {
      const Node builtin = Node::variable(choices.pick({"int", "float", "float", "bool"}));
      return call_of(builtin, {draw_number(draft, depth - 1)});
    }
    default:
      return {Kind::kApply,
              choices.pick({"neg", "abs"}),
              {draw_number(draft, depth - 1)},
              Form::kOperator};
  }
}

Node draw_condition(Draft& draft, int data_percent) {
  Choices& choices = draft.choices;
  const bool on_data = draft.features.has(Feature::kTensorValues) && choices.percent(data_percent);
  const Node left = on_data ? draw_element(draft) : draw_number(draft, 1);
  const Node right = integer_node(choices.between(0, 3));
  Node condition = choices.percent(15)
                       ? left
                       : binary(choices.pick({"eq", "ne", "lt", "le", "gt", "ge"}), left, right);
  return choices.percent(10) ? Node::of(Kind::kNot, {condition}) : condition;
}

Node draw_variation(Draft& draft, const Node& x) {
  const Node number = draw_number(draft);
  const std::string symbol = draw_symbol(draft, true);
  return draft.choices.percent(60) ? binary(symbol, x, number) : binary(symbol, number, x);
}

Node draw_numpy_call(Draft& draft) {
  const Dialect& numpy = builtin_dialect("numpy");
  while (true) {
    const auto [row, support] = draft.choices.pick(numpy.operators);
    const auto needs_more = [](const Parameter& parameter) {
      return parameter.role > Role::kOperand && !parameter.default_value;
    };
    if (std::ranges::any_of(row->parameters, needs_more) || !support.has(Form::kFunction)) continue;
    const bool as_symbol = support.has(Form::kOperator) && draft.choices.percent(50);
    Node node{Kind::kApply, row->name, {}, as_symbol ? Form::kOperator : Form::kNumpy};
    for (const Parameter& parameter : row->parameters) {
      const bool is_python = !node.children.empty() && draft.choices.percent(30);
      node.children.push_back(parameter.default_value ? Node::literal(*parameter.default_value)
                              : is_python ? some_scalar(draft, draw_category(draft.choices))
                                          : draw_numpy_operand(draft, support.dtypes));
    }
    return node;
  }
}

}  // namespace tensorsift
