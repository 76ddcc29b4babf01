// Op programs on their way through a translator, its passes and an executor.
#include <absl/strings/match.h>

#include "fuzz/generate/application.h"
#include "fuzz/generate/calls.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/python_expressions.h"
#include "fuzz/generate/statements.h"
#include "properties/law.h"
#include "properties/twins/twins.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

auto operators_that(OperatorTest test) {
  return [test = std::move(test)](const Drawing& drawing) {
    return draw_application_in_turn(drawing, test);
  };
}

bool perhaps_differentiate(CaseBuilder& builder) {
  if (builder.choices.percent(50)) differentiate(builder);
  return true;
}

Drawn operator_or_gradient(const Drawing& drawing) {
  return draw_application_in_turn(drawing, nullptr, perhaps_differentiate);
}

// Returns, beside a result, what a compiler knows of it without running anything.
Drawn inferred_meta(const Drawing& drawing) {
  Drawn drawn = draw_application_in_turn(drawing, nullptr);
  if (!drawn || drawn->body.back().kind != Kind::kReturn) return std::nullopt;
  Node& result = drawn->body.back().children[0];
  const Node computed = drawn->body[0].children[0];
  const Features& features = drawing.profile.features;
  result = features.has(Feature::kPython) && features.has(Feature::kPlainResults) &&
                   drawing.choices.percent(50)
               ? Node::of(Kind::kTuple,
                          {attribute(computed, "shape"), attribute(computed, "dtype"), result})
               : Node::of(Kind::kTuple, {Node{Kind::kApply, "zeros_like", {computed}}, result});
  return drawn;
}

Drawn operator_on_each_dtype(const Drawing& drawing) {
  const auto signature = drawing.in_turn(drawing.signatures());
  if (!signature) return std::nullopt;
  return draw_program(drawing, [&signature](CaseBuilder& builder) {
    builder.dtypes = {signature->second};
    return add_application(builder, *signature->first);
  });
}

Drawn constant_attributes(const Drawing& drawing) {
  return draw_application_in_turn(
      drawing, has_role({Role::kMutableDim, Role::kMutableShape, Role::kRepeats}),
      [](CaseBuilder& builder) {
        builder.features.remove(Feature::kTensorAttributes);
        return perhaps_differentiate(builder);
      });
}

bool has_attributes(const Operator& row) {
  return std::ranges::any_of(row.parameters, is_plain, &Parameter::role);
}

// With every bit of an int64 or a float64 in use, a detour through a narrower type shows.
Drawn wide_scalars(const Drawing& drawing) {
  const OperatorTest takes_one =
      has_role({Role::kNumber, Role::kBound, Role::kOperand, Role::kRangeEnd});
  return draw_application_in_turn(drawing, takes_one, [](CaseBuilder& builder) {
    builder.dtypes = builder.dtypes & DTypeSet{DType::kInt64, DType::kFloat64};
    builder.sweep_class = ValueClass::kWide;
    return !builder.dtypes.empty();
  });
}

// Inputs of every dtype, among them ones of which only the shape is read.
Drawn fed_operator(const Drawing& drawing) {
  return draw_application_in_turn(drawing, [](const Operator& row) {
    return absl::EndsWith(row.name, "_like") || row.family == "view";
  });
}

Drawn random_draws(const Drawing& drawing) {
  const std::vector<const Operator*> rows = drawing.operators(&Operator::is_random);
  if (rows.empty()) return std::nullopt;
  Drawn drawn = draw_program(drawing, [&](CaseBuilder& builder) {
    if (!add_application(builder, **drawing.in_turn(rows))) return false;
    // The same again must be a new draw.
    return builder.choices.percent(50) || builder.assign(builder.statements().back().children[1]);
  });
  if (drawn) drawn->calls.push_back(drawn->calls[0]);
  return drawn;
}

Drawn any_program(const Drawing& drawing) { return draw_program(drawing, some_statements(2, 8)); }

// On computed tensors, which an executor is free to move or to drop after their last use.
Drawn list_operator(const Drawing& drawing) {
  return draw_application_in_turn(drawing, has_role({Role::kTensors}), [](CaseBuilder& builder) {
    add_statements(builder, builder.choices.between(0, 2));
    return true;
  });
}

}  // namespace

std::vector<Law> program_laws() {
  return {
      {.name = "legacy-ops-translate",
       .statement = "Every legacy op, and its gradient, translates, verifies and lowers.",
       .reach = Reach::kTranslators,
       .runs = 700,
       .draw = operator_or_gradient,
       .kinds = {DivergenceKind::kRaises, DivergenceKind::kCrash, DivergenceKind::kHang}},
      {.name = "inferred-meta-is-executed",
       .statement = "The shape and dtype that a compiler infers are those of the result.",
       .reach = Reach::kCompilers,
       .runs = 450,
       .draw = inferred_meta},
      {.name = "attribute-types-agree",
       .statement = "Each attribute binds to its kernel's parameter once, and with its type.",
       .reach = Reach::kTranslators,
       .runs = 700,
       .draw = operators_that(has_attributes)},
      {.name = "attribute-and-tensor-forms-agree",
       .statement = "A shape, an axis or a count means the same when it is given as a tensor.",
       .needs = {Feature::kTensorAttributes, Feature::kDataShapes},
       .runs = 120,
       .draw = constant_attributes,
       .twins = with_attributes_as_tensors},
      {.name = "declared-types-translate",
       .statement = "An op whose dtype is an attribute translates for each such dtype.",
       .reach = Reach::kTranslators,
       .runs = 200,
       .draw = operators_that(has_role({Role::kDType, Role::kIndexDType}))},
      {.name = "kernel-keys-are-registered",
       .statement = "For each op and dtype, the kernel key is registered and agrees with legacy.",
       .reach = Reach::kTranslators,
       .runs = 2000,
       .draw = operator_on_each_dtype},
      {.name = "flags-select-kernels",
       .statement = "Each value of a flag selects the right kernel, on each device.",
       .runs = 300,
       .draw = operators_that(has_role({Role::kFlag})),
       .twins = with_flags_flipped,
       .blame = Blame::kAlways},
      {.name = "scalars-keep-their-precision",
       .statement = "An int64 or float64 constant reaches its kernel with all its bits.",
       .reach = Reach::kCompilers,
       .runs = 300,
       .draw = wide_scalars,
       .kinds = {DivergenceKind::kValue}},
      {.name = "feeds-reach-the-program",
       .statement = "A feed of any dtype arrives whole, even if only its shape is read.",
       .reach = Reach::kExecutors,
       .runs = 200,
       .draw = fed_operator},
      {.name = "stages-draw-alike",
       .statement = "From the same seed, a compiled program draws what the eager one does.",
       .reach = Reach::kCompilers,
       .needs = {Feature::kRandom},
       .runs = 150,
       .draw = random_draws},
      {.name = "list-operands-combine",
       .statement = "A list of tensors reaches its operator in order, repeats included.",
       .reach = Reach::kCompilers,
       .runs = 150,
       .draw = list_operator},
      {.name = "executors-agree",
       .statement = "A program is right on every route into the executor, and crashes none.",
       .reach = Reach::kCompilers,
       .runs = 600,
       .draw = any_program},
  };
}

}  // namespace tensorsift
