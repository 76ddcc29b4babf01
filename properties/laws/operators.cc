// What each operator gives, on every stage.
#include "fuzz/generate/application.h"
#include "fuzz/generate/calls.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/operands.h"
#include "fuzz/generate/statements.h"
#include "properties/law.h"
#include "properties/twins/twins.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

Drawn on_special_values(const Drawing& drawing) {
  const auto signature = drawing.in_turn(drawing.signatures());
  if (!signature) return std::nullopt;
  return generate_single(drawing.profile, drawing.choices, *signature->first, signature->second);
}

// Each of these integers meets each other one.
Drawn on_integer_limits(const Drawing& drawing) {
  auto signatures = drawing.signatures([](const Operator& row) {
    return row.parameters.size() == 2 && is_promoted(row.parameters[1].role);
  });
  std::erase_if(signatures, [](const auto& pair) { return !kIntegers.contains(pair.second); });
  const auto signature = drawing.in_turn(signatures);
  if (!signature) return std::nullopt;
  const auto [row, dtype] = *signature;
  std::vector<Wide> limits = {info(dtype).lowest, 1, info(dtype).highest};
  if (limits[0] < 0) limits.push_back(-1);
  // A zero or a negative operand may be refused, which would hide the other pairs.
  if (drawing.choices.percent(25)) limits.push_back(0);
  const int64_t count = std::ssize(limits);
  Array left = Array::zeros(dtype, {count * count});
  Array right = Array::zeros(dtype, {count * count});
  for (int64_t i = 0; i < count * count; ++i) {
    left[i].real = Interval::exactly(limits[i / count]);
    right[i].real = Interval::exactly(limits[i % count]);
  }
  const Form form = drawing.profile.dialect.support(*row)->has(Form::kFunction) ? Form::kFunction
                                                                                : Form::kOperator;
  const Node result{Kind::kApply, row->name, {Node::variable("x"), Node::variable("y")}, form};
  return Case{.parameters = {"x", "y"},
              .body = {Node::of(Kind::kReturn, {result})},
              .calls = {{Node::literal(Value::of(left)), Node::literal(Value::of(right))}}};
}

Drawn on_no_elements_or_axes(const Drawing& drawing) {
  return draw_application_in_turn(drawing, nullptr, [](CaseBuilder& builder) {
    Choices& choices = builder.choices;
    const auto shape = choices.pick<Shape>({{}, {}, {0}, {0, 3}, {2, 0}, {2, 0, 3}});
    return offer_tensor(builder, draw_array(choices, draw_dtype(choices, builder.dtypes), shape,
                                            builder.value_class()));
  });
}

Drawn invalid_application(const Drawing& drawing) {
  const auto row = drawing.in_turn(drawing.operators());
  if (!row) return std::nullopt;
  return draw_program(drawing, [&row](CaseBuilder& builder) {
    builder.write_percent = 40;
    return builder.add_raising(
        Node::assign(builder.fresh_name("v"), draw_application(builder, **row, true)));
  });
}

// A view, writes through it or its base, and both returned.
Drawn written_view(const Drawing& drawing) {
  std::vector<const Operator*> views =
      drawing.operators([](const Operator& row) { return row.aliasing == Aliasing::kView; });
  views.push_back(nullptr);  // A subscript.
  const Operator* row = *drawing.in_turn(views);
  return draw_program(drawing, [&](CaseBuilder& builder) {
    const Node base = some_tensor(builder, builder.dtypes);
    const Shape shape = builder.peek(base)->array->shape;
    const std::vector<Node> pair = {base, Node::variable(builder.fresh_name("v"))};
    if (!builder.add(std::vector<Node>{}) ||
        !builder.add(Node::assign(
            pair[1].name, row != nullptr
                              ? draw_application(builder, *row)
                              : Node::of(Kind::kItem, {base, draw_subscript(builder, shape)}))) ||
        !builder.peek(pair[1])->is_tensor())
      return false;
    int writes = 0;
    for (int64_t i = builder.choices.between(1, 3); i > 0; --i) {
      const std::optional<Node> write = draw_write(builder, builder.choices.pick(pair));
      writes += write && builder.add(*write);
    }
    return writes > 0 && builder.assign(Node::of(Kind::kTuple, pair));
  });
}

Drawn without_writes(const Drawing& drawing) {
  if (drawing.choices.percent(75)) return draw_application_in_turn(drawing, nullptr);
  // Whether `x += y` writes to x is for the dialect to say.
  return draw_snippet(drawing, [](CaseBuilder& builder) {
    const Node x = some_tensor(builder, builder.dtypes);
    return builder.add(
        Node{Kind::kUpdate, builder.choices.pick({"add", "sub", "mul"}), {x, integer_node(2)}});
  });
}

Drawn differentiated_operator(const Drawing& drawing) {
  Drawn drawn = draw_application_in_turn(drawing, nullptr, differentiate);
  // An argument that is returned too has a gradient whatever the operator does.
  if (drawn) drawn->body = {drawn->body[0], Node::of(Kind::kReturn, {drawn->body[0].children[0]})};
  return drawn;
}

Drawn differentiated_program(const Drawing& drawing) {
  Drawn drawn = draw_program(drawing, [](CaseBuilder& builder) {
    return differentiate(builder) && some_statements(2, 5)(builder);
  });
  if (drawn) add_calls_with_new_values(*drawn, 2, drawing.profile, drawing.choices);
  return drawn;
}

}  // namespace

std::vector<Law> operator_laws() {
  return {
      {.name = "operators-match-reference",
       .statement = "Each operator gives allowed results for special values of each dtype.",
       .runs = 2000,
       .draw = on_special_values},
      {.name = "integer-limits-are-survived",
       .statement = "No pair of extreme integers makes a binary operator crash or hang.",
       .runs = 250,
       .draw = on_integer_limits,
       .kinds = {DivergenceKind::kCrash, DivergenceKind::kHang}},
      {.name = "degenerate-shapes-work",
       .statement = "Each operator is right on tensors without elements or without axes.",
       .runs = 900,
       .draw = on_no_elements_or_axes},
      {.name = "invalid-calls-raise",
       .statement = "Operands that do not fit an operator give an error.",
       .needs = {Feature::kErrors},
       .runs = 900,
       .draw = invalid_application,
       .kinds = {DivergenceKind::kMissingError, DivergenceKind::kCrash, DivergenceKind::kHang}},
      {.name = "views-share-writes",
       .statement = "A view and its base see the same writes.",
       .needs = {Feature::kMutation, Feature::kAliasing},
       .runs = 600,
       .draw = written_view,
       .kinds = {DivergenceKind::kValue, DivergenceKind::kAlias, DivergenceKind::kMutation}},
      {.name = "inputs-are-unchanged",
       .statement = "A call changes its inputs only where that is promised.",
       .runs = 450,
       .draw = without_writes,
       .kinds = {DivergenceKind::kMutation}},
      {.name = "gradients-match-reference",
       .statement = "Each operator's gradient is allowed.",
       .needs = {Feature::kGradients},
       .runs = 900,
       .draw = differentiated_operator,
       .twins = without_gradients},
      {.name = "gradients-compose",
       .statement = "Gradients are right through chains, shared values and repeated calls.",
       .needs = {Feature::kGradients},
       .runs = 400,
       .draw = differentiated_program,
       .twins = without_gradients},
  };
}

}  // namespace tensorsift
