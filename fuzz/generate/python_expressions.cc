#include "fuzz/generate/python_expressions.h"

#include <algorithm>

namespace tensorsift {
namespace {

using Kind = Node::Kind;

Category draw_category(Choices& choices) {
  return static_cast<Category>(choices.weighted({8, 46, 42, 4}));
}

Node draw_size(CaseBuilder& builder) {
  const Node x = some_tensor(builder, builder.dtypes);
  const int rank = builder.peek(x)->array->rank();
  if (rank == 0) return attribute(x, "ndim");
  if (builder.choices.percent(20)) return call_of(Node::variable("len"), {x});
  return Node::of(Kind::kItem,
                  {attribute(x, "shape"), integer_node(builder.choices.between(-1, rank - 1))});
}

Node draw_numpy_operand(CaseBuilder& builder, DTypeSet dtypes) {
  Choices& choices = builder.choices;
  const auto fits = [dtypes](const Value& value) {
    return (value.is(Container::kNdarray) || value.is(Container::kNumpyScalar)) &&
           dtypes.contains(value.array->dtype);
  };
  if (const auto variable = choices.percent(50) ? builder.pick_variable(fits) : std::nullopt)
    return *variable;
  const bool is_array = choices.percent(60);
  Array array = draw_array(choices, draw_dtype(choices, dtypes), is_array ? Shape{9} : Shape{},
                           builder.value_class());
  array.container = is_array ? Container::kNdarray : Container::kNumpyScalar;
  return builder.parameter(Node::literal(Value::of(std::move(array))));
}

}  // namespace

Node draw_element(CaseBuilder& builder) {
  Node x = some_tensor(builder, builder.dtypes);
  const Shape shape = builder.peek(x)->array->shape;
  if (shape.empty()) return x;
  Node index = Node::of(Kind::kTuple, {});
  for (int64_t extent : shape)
    index.children.push_back(integer_node(builder.choices.below(std::max<int64_t>(extent, 1))));
  return Node::of(Kind::kItem, {x, shape.size() == 1 ? index.children[0] : index});
}

std::string draw_symbol(CaseBuilder& builder, bool may_compare) {
  Choices& choices = builder.choices;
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

Node draw_attribute(CaseBuilder& builder, bool misused) {
  const auto& attributes = builder.dialect().attributes;
  auto entry = builder.choices.pick(attributes);
  Node read = attribute(some_tensor(builder, builder.dtypes), entry.first);
  const bool is_method = entry.second.access == Attribute::Access::kMethod;
  if (is_method != misused) return call_of(std::move(read));
  // Merely reading a method is no error; computing with it is.
  return is_method ? binary("add", some_tensor(builder, builder.dtypes), read) : read;
}

Node draw_number(CaseBuilder& builder, int depth) {
  Choices& choices = builder.choices;
  const int nested = depth > 0 ? 1 : 0;
  switch (choices.weighted({40, 16, 10, builder.features.has(Feature::kTensorValues) ? 5 : 0,
                            22 * nested, 6 * nested, 3 * nested})) {
    case 0:
      return some_scalar(builder, draw_category(choices));
    case 1:
      return draw_size(builder);
    case 2:
      return draw_attribute(builder, false);
    case 3:
      return call_of(attribute(draw_element(builder), "item"));
    case 4: {
      const Node left = draw_number(builder, depth - 1);
      return binary(draw_symbol(builder, true), left, draw_number(builder, depth - 1));
    }
    case 5: {
      const Node builtin = Node::variable(choices.pick({"int", "float", "float", "bool"}));
      return call_of(builtin, {draw_number(builder, depth - 1)});
    }
    default:
      return {Kind::kApply,
              choices.pick({"neg", "abs"}),
              {draw_number(builder, depth - 1)},
              Form::kOperator};
  }
}

Node draw_condition(CaseBuilder& builder, int data_percent) {
  Choices& choices = builder.choices;
  const bool on_data =
      builder.features.has(Feature::kTensorValues) && choices.percent(data_percent);
  const Node left = on_data ? draw_element(builder) : draw_number(builder, 1);
  const Node right = integer_node(choices.between(0, 3));
  Node condition = choices.percent(15)
                       ? left
                       : binary(choices.pick({"eq", "ne", "lt", "le", "gt", "ge"}), left, right);
  return choices.percent(10) ? Node::of(Kind::kNot, {condition}) : condition;
}

Node draw_variation(CaseBuilder& builder, const Node& x) {
  const Node number = draw_number(builder);
  const std::string symbol = draw_symbol(builder, true);
  return builder.choices.percent(60) ? binary(symbol, x, number) : binary(symbol, number, x);
}

Node draw_with_ndarray(CaseBuilder& builder, const Node& x, DType dtype) {
  Array array =
      draw_array(builder.choices, dtype, builder.peek(x)->array->shape, ValueClass::kPositive);
  array.container = Container::kNdarray;
  const Node other = builder.parameter(Node::literal(Value::of(std::move(array))));
  const std::string symbol = draw_symbol(builder, false);
  return builder.choices.percent(50) ? binary(symbol, other, x) : binary(symbol, x, other);
}

Node draw_numpy_call(CaseBuilder& builder) {
  const Dialect& numpy = builtin_dialect("numpy");
  while (true) {
    const auto [row, support] = builder.choices.pick(numpy.operators);
    const auto needs_more = [](const Parameter& parameter) {
      return parameter.role > Role::kOperand && !parameter.default_value;
    };
    if (std::ranges::any_of(row->parameters, needs_more) || !support.has(Form::kFunction)) continue;
    const bool as_symbol = support.has(Form::kOperator) && builder.choices.percent(50);
    Node node{Kind::kApply, row->name, {}, as_symbol ? Form::kOperator : Form::kNumpy};
    for (const Parameter& parameter : row->parameters) {
      const bool is_python = !node.children.empty() && builder.choices.percent(30);
      node.children.push_back(parameter.default_value ? Node::literal(*parameter.default_value)
                              : is_python ? some_scalar(builder, draw_category(builder.choices))
                                          : draw_numpy_operand(builder, support.dtypes));
    }
    return node;
  }
}

}  // namespace tensorsift
