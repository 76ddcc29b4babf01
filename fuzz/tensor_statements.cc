#include "fuzz/operands.h"
#include "fuzz/statements.h"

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

}  // namespace

bool add_application(Draft& draft, const Operator& row) {
  for (int attempt = 0; attempt < kAttemptsPerOperator; ++attempt) {
    if (draft.assign(draw_application(draft, row))) return true;
  }
  return false;
}

std::optional<Node> draw_write(Draft& draft) {
  const Node x = some_tensor(draft, draft.dtypes);
  const Array array = *draft.peek(x)->array;
  const Node target = Node::of(Kind::kItem, {x, draw_subscript(draft, array.shape)});
  const std::optional<Value> view = draft.peek(target);
  if (!view) return std::nullopt;
  const Shape& shape = view->array->shape;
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
       draft.features.has(Feature::kMutation) ? draft.write_percent / 2 : 0})) {
    case 0:
      return add_application(draft, draw_operator(draft));
    case 1:
      return add_subscript(draft);
    default:
      if (const auto write = draw_write(draft)) return draft.add(*write);
      draft.discard();
      return false;
  }
}

bool add_invalid_statement(Draft& draft) {
  return draft.add_raising(
      Node::assign(draft.fresh_name("v"), draw_application(draft, draw_operator(draft), true)));
}

}  // namespace tensorsift
