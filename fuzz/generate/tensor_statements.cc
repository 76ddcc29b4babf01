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

const Operator& draw_operator(Draft& draft) {
  if (!draft.theme.empty() && draft.choices.percent(85)) return *draft.choices.pick(draft.theme);
  // Arithmetic and views glue real programs together, so they get a second chance.
  const Operator* row = draft.choices.pick(draft.profile.operators);
  for (int i = 0;
       i < 2 && row->family != "arithmetic" && row->family != "view" && draft.choices.percent(50);
       ++i) {
    row = draft.choices.pick(draft.profile.operators);
  }
  return *row;
}

bool add_subscript(Draft& draft) {
  if (const auto tuple = draft.pick_variable(
          [](const Value& value) { return value.is_sequence() && !value.items().empty(); })) {
    const int64_t position = draft.choices.below(draft.peek(*tuple)->items().size());
    if (draft.choices.percent(60))
      return draft.assign(Node::of(Kind::kItem, {*tuple, integer_node(position)}));
  }
  const Node x = some_tensor(draft, draft.dtypes);
  return draft.assign(
      Node::of(Kind::kItem, {x, draw_subscript(draft, draft.peek(x)->array->shape)}));
}

bool may_apply(const Draft& draft, const Operator* row) {
  return std::ranges::count(draft.profile.operators, row) > 0;
}

// Writes to the first operand of an application, if that is a tensor with a name.
bool add_write_to_operand(Draft& draft, const Node& application) {
  const Node& x = application.children[0];
  const std::optional<Value> value = x.kind == Kind::kVariable ? draft.peek(x) : std::nullopt;
  if (!value || !value->is_tensor() || !draft.features.has(Feature::kMutation)) return false;
  const std::optional<Node> write = draw_write(draft, x);
  return write && draft.add(*write);
}

// A tensor that depends on no data, for a compiler to fold.
bool add_constant(Draft& draft) {
  const Operator* row = find_operator(draft.choices.pick({"full", "full_like", "arange"}));
  return may_apply(draft, row) && add_application(draft, *row) &&
         add_application(draft, draw_operator(draft));
}

// Writes to what the last statement read, and then uses its result, which must not have moved.
bool add_overwrite(Draft& draft) {
  const Node& last = draft.statements().back();
  if (last.assigned_name() == nullptr || last.children[1].kind != Kind::kApply) return false;
  return add_write_to_operand(draft, last.children[1]) &&
         draft.assign({Kind::kApply, "add", {last.children[0], last.children[0]}, Form::kOperator});
}

// An earlier application again, or nearly so: compilers merge what they take to be the same.
bool add_echo(Draft& draft) {
  const Node& earlier = draft.choices.pick(draft.statements());
  if (earlier.assigned_name() == nullptr || earlier.children[1].kind != Kind::kApply) return false;
  Node echo = earlier.children[1];
  Choices& choices = draft.choices;
  std::vector<Value*> scalars;
  for (Node& operand : echo.children) {
    if (operand.value.is_scalar()) scalars.push_back(&operand.value);
  }
  if (choices.percent(25)) {
    // The repeat must see this write.
    add_write_to_operand(draft, echo);
  } else if (!scalars.empty() && choices.percent(55)) {
    Value& scalar = *choices.pick(scalars);
    scalar = neighbour_of(choices, scalar);
  } else if (echo.children.size() > 1 && choices.percent(50)) {
    std::swap(echo.children[0], echo.children[1]);
  }
  const std::string name = draft.fresh_name("v");
  if (!draft.add(Node::assign(name, echo))) return false;
  // Results that are returned must stay apart; operands need not.
  if (choices.percent(60) && may_apply(draft, find_operator("stack"))) {
    const Node pair = Node::of(Kind::kList, {earlier.children[0], Node::variable(name)});
    draft.assign({Kind::kApply, "stack", {pair, integer_node(0)}});
  }
  return true;
}

}  // namespace

bool add_application(Draft& draft, const Operator& row) {
  for (int attempt = 0; attempt < kAttemptsPerOperator; ++attempt) {
    if (draft.assign(draw_application(draft, row))) return true;
  }
  return false;
}

std::optional<Node> draw_write(Draft& draft, const Node& x) {
  const Array array = *draft.peek(x)->array;
  if (x.kind == Kind::kVariable && draft.choices.percent(30)) {
    // Through a view, where a compiler that follows names loses sight of it.
    const Node view = Node::of(Kind::kItem, {x, draw_subscript(draft, array.shape)});
    if (draft.peek(view)) return draw_write(draft, view);
  }
  const Node target = Node::of(Kind::kItem, {x, draw_subscript(draft, array.shape)});
  const std::optional<Value> view = draft.peek(target);
  if (!view) return std::nullopt;
  const Shape& shape = view->array->shape;
  // From another part of the same tensor, which may overlap the part written.
  for (int attempt = draft.choices.percent(25) ? kAttemptsPerOperator : 0; attempt > 0; --attempt) {
    const Node part = Node::of(Kind::kItem, {x, draw_subscript(draft, array.shape)});
    const std::optional<Value> read = draft.peek(part);
    if (read && read->array->shape == shape) return Node::of(Kind::kAssign, {target, part});
  }
  const auto source = draft.pick_variable(
      [&](const Value& value) { return value.is_tensor() && value.array->shape == shape; });
  const Node value = source && draft.choices.percent(70) ? *source
                     : draft.choices.percent(50) ? some_scalar(draft, category_of(array.dtype))
                                                 : new_tensor(draft, array.dtype, shape);
  return Node::of(Kind::kAssign, {target, value});
}

bool add_tensor_statement(Draft& draft) {
  switch (draft.choices.weighted(
      {84, 4 + draft.write_percent / 2,
       draft.features.has(Feature::kMutation) ? draft.write_percent / 2 : 0,
       draft.length() > 0 ? 12 : 0, 4,
       draft.length() > 0 && draft.features.has(Feature::kMutation) ? 8 : 0})) {
    case 0:
      return add_application(draft, draw_operator(draft));
    case 1:
      return add_subscript(draft);
    case 3:
      return add_echo(draft);
    case 4:
      return add_constant(draft);
    case 5:
      return add_overwrite(draft);
    default:
      if (const auto write = draw_write(draft, some_tensor(draft, draft.dtypes)))
        return draft.add(*write);
      draft.discard();
      return false;
  }
}

bool add_invalid_statement(Draft& draft) {
  return draft.add_raising(
      Node::assign(draft.fresh_name("v"), draw_application(draft, draw_operator(draft), true)));
}

}  // namespace tensorsift
