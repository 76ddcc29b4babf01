#include <algorithm>

#include "fuzz/generate/application.h"
#include "fuzz/generate/calls.h"
#include "fuzz/generate/operands.h"
#include "fuzz/generate/statements.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

// Some operators fit few shapes, and should be no rarer for it.
constexpr int kAttemptsPerOperator = 6;

const Operator& draw_operator(CaseBuilder& builder) {
  if (!builder.theme.empty() && builder.choices.percent(85))
    return *builder.choices.pick(builder.theme);
  // Arithmetic and views glue real programs together, so they get a second chance.
  const Operator* row = builder.choices.pick(builder.profile.operators);
  for (int i = 0;
       i < 2 && row->family != "arithmetic" && row->family != "view" && builder.choices.percent(50);
       ++i) {
    row = builder.choices.pick(builder.profile.operators);
  }
  return *row;
}

bool add_subscript(CaseBuilder& builder) {
  if (const auto tuple = builder.pick_variable(
          [](const Value& value) { return value.is_sequence() && !value.items().empty(); })) {
    const int64_t position = builder.choices.below(builder.peek(*tuple)->items().size());
    if (builder.choices.percent(60))
      return builder.assign(Node::of(Kind::kItem, {*tuple, integer_node(position)}));
  }
  const Node x = some_tensor(builder, builder.dtypes);
  return builder.assign(
      Node::of(Kind::kItem, {x, draw_subscript(builder, builder.peek(x)->array->shape)}));
}

bool may_apply(const CaseBuilder& builder, const Operator* row) {
  return std::ranges::count(builder.profile.operators, row) > 0;
}

// Writes to the first operand of an application, if that is a tensor with a name.
bool add_write_to_operand(CaseBuilder& builder, const Node& application) {
  const Node& x = application.children[0];
  const std::optional<Value> value = x.kind == Kind::kVariable ? builder.peek(x) : std::nullopt;
  if (!value || !value->is_tensor() || !builder.features.has(Feature::kMutation)) return false;
  const std::optional<Node> write = draw_write(builder, x);
  return write && builder.add(*write);
}

// A tensor that depends on no data, for a compiler to fold.
bool add_constant(CaseBuilder& builder) {
  const Operator* row = find_operator(builder.choices.pick({"full", "full_like", "arange"}));
  return may_apply(builder, row) && add_application(builder, *row) &&
         add_application(builder, draw_operator(builder));
}

// Writes to what the last statement read, and then uses its result, which must not have moved.
bool add_overwrite(CaseBuilder& builder) {
  const Node& last = builder.statements().back();
  if (last.assigned_name() == nullptr || last.children[1].kind != Kind::kApply) return false;
  return add_write_to_operand(builder, last.children[1]) &&
         builder.assign(
             {Kind::kApply, "add", {last.children[0], last.children[0]}, Form::kOperator});
}

// An earlier application again, or nearly so: compilers merge what they take to be the same.
bool add_echo(CaseBuilder& builder) {
  const Node& earlier = builder.choices.pick(builder.statements());
  if (earlier.assigned_name() == nullptr || earlier.children[1].kind != Kind::kApply) return false;
  Node echo = earlier.children[1];
  Choices& choices = builder.choices;
  std::vector<Value*> scalars;
  for (Node& operand : echo.children) {
    if (operand.value.is_scalar()) scalars.push_back(&operand.value);
  }
  if (choices.percent(25)) {
    // The repeat must see this write.
    add_write_to_operand(builder, echo);
  } else if (!scalars.empty() && choices.percent(55)) {
    Value& scalar = *choices.pick(scalars);
    scalar = neighbour_of(choices, scalar);
  } else if (echo.children.size() > 1 && choices.percent(50)) {
    std::swap(echo.children[0], echo.children[1]);
  }
  const std::string name = builder.fresh_name("v");
  if (!builder.add(Node::assign(name, echo))) return false;
  // Results that are returned must stay apart; operands need not.
  if (choices.percent(60) && may_apply(builder, find_operator("stack"))) {
    const Node pair = Node::of(Kind::kList, {earlier.children[0], Node::variable(name)});
    builder.assign({Kind::kApply, "stack", {pair, integer_node(0)}});
  }
  return true;
}

}  // namespace

bool add_application(CaseBuilder& builder, const Operator& row) {
  for (int attempt = 0; attempt < kAttemptsPerOperator; ++attempt) {
    if (builder.assign(draw_application(builder, row))) return true;
  }
  return false;
}

std::optional<Node> draw_write(CaseBuilder& builder, const Node& x) {
  const Array array = *builder.peek(x)->array;
  if (x.kind == Kind::kVariable && builder.choices.percent(30)) {
    // Through a view, where a compiler that follows names loses sight of it.
    const Node view = Node::of(Kind::kItem, {x, draw_subscript(builder, array.shape)});
    if (builder.peek(view)) return draw_write(builder, view);
  }
  const Node target = Node::of(Kind::kItem, {x, draw_subscript(builder, array.shape)});
  const std::optional<Value> view = builder.peek(target);
  if (!view) return std::nullopt;
  const Shape& shape = view->array->shape;
  // From another part of the same tensor, which may overlap the part written.
  for (int attempt = builder.choices.percent(25) ? kAttemptsPerOperator : 0; attempt > 0;
       --attempt) {
    const Node part = Node::of(Kind::kItem, {x, draw_subscript(builder, array.shape)});
    const std::optional<Value> read = builder.peek(part);
    if (read && read->array->shape == shape) return Node::of(Kind::kAssign, {target, part});
  }
  const auto source = builder.pick_variable(
      [&](const Value& value) { return value.is_tensor() && value.array->shape == shape; });
  const Node value = source && builder.choices.percent(70) ? *source
                     : builder.choices.percent(50) ? some_scalar(builder, category_of(array.dtype))
                                                   : new_tensor(builder, array.dtype, shape);
  return Node::of(Kind::kAssign, {target, value});
}

bool add_tensor_statement(CaseBuilder& builder) {
  switch (builder.choices.weighted(
      {84, 4 + builder.write_percent / 2,
       builder.features.has(Feature::kMutation) ? builder.write_percent / 2 : 0,
       builder.length() > 0 ? 12 : 0, 4,
       builder.length() > 0 && builder.features.has(Feature::kMutation) ? 8 : 0})) {
    case 0:
      return add_application(builder, draw_operator(builder));
    case 1:
      return add_subscript(builder);
    case 3:
      return add_echo(builder);
    case 4:
      return add_constant(builder);
    case 5:
      return add_overwrite(builder);
    default:
      if (const auto write = draw_write(builder, some_tensor(builder, builder.dtypes)))
        return builder.add(*write);
      builder.discard();
      return false;
  }
}

bool add_invalid_statement(CaseBuilder& builder) {
  return builder.add_raising(Node::assign(builder.fresh_name("v"),
                                          draw_application(builder, draw_operator(builder), true)));
}

}  // namespace tensorsift
