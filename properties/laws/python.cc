// Tensors among Python's own values, and tracers.
#include "fuzz/generate/calls.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/python_expressions.h"
#include "properties/law.h"
#include "properties/twins/twins.h"

namespace tensorsift {
namespace {

Drawn attribute_use(const Drawing& drawing) {
  return draw_snippet(drawing, [](CaseBuilder& builder) {
    // A computed tensor is a tracer's own object, and may have other attributes than an argument.
    if (builder.choices.percent(60)) {
      const Node x = some_tensor(builder, builder.dtypes);
      if (!builder.assign(binary("eq", x, x))) return false;
    }
    const bool misused = builder.choices.percent(35);
    const Node use = Node::assign(builder.fresh_name("v"), draw_attribute(builder, misused));
    return misused ? builder.add_raising(use) : builder.add(use);
  });
}

Drawn tensor_and_scalar(const Drawing& drawing) {
  return draw_snippet(drawing, [&drawing](CaseBuilder& builder) {
    Choices& choices = builder.choices;
    const DType dtype = *drawing.in_turn(std::vector(kAllDTypes.begin(), kAllDTypes.end()));
    if (dtype == DType::kBFloat16) return false;  // NumPy has none.
    const Node x = some_tensor(builder, builder.dtypes);
    const ValueClass value_class = choices.pick({ValueClass::kSmallWhole, ValueClass::kPositive});
    const Node scalar = builder.parameter(
        Node::literal(draw_scalar(choices, Container::kNumpyScalar, dtype, value_class)));
    return builder.assign(binary(draw_symbol(builder, true), x, scalar));
  });
}

Drawn tensor_and_ndarray(const Drawing& drawing) {
  return draw_snippet(drawing, [](CaseBuilder& builder) {
    const Node x = some_tensor(builder, builder.dtypes);
    const DType dtype = builder.choices.pick({DType::kFloat32, DType::kFloat64, DType::kInt64});
    return builder.add_raising(Node::assign("v", draw_with_ndarray(builder, x, dtype)));
  });
}

Drawn snippet(const Drawing& drawing) { return draw_snippet(drawing, some_statements(1, 3)); }

Drawn snippet_called_again(const Drawing& drawing) {
  Drawn drawn = snippet(drawing);
  if (drawn) add_varied_calls(*drawn, 2, drawing.profile, drawing.choices);
  return drawn;
}

}  // namespace

std::vector<Law> python_laws() {
  return {
      {.name = "attributes-agree",
       .statement = "An attribute, read or called, gives the promised type and value, or raises.",
       .needs = {Feature::kPython},
       .runs = 400,
       .draw = attribute_use},
      {.name = "scalars-work-on-either-side",
       .statement =
           "A Python or NumPy scalar on either side of a tensor gives the promised tensor.",
       .needs = {Feature::kPython, Feature::kPlainArguments},
       .runs = 250,
       .draw = tensor_and_scalar,
       .twins = with_scalars_moved,
       .blame = Blame::kAlways},
      {.name = "ndarrays-are-refused",
       .statement = "Where it is promised, an ndarray on either side of a tensor is a TypeError.",
       .needs = {Feature::kPython, Feature::kPlainArguments, Feature::kErrors},
       .runs = 60,
       .draw = tensor_and_ndarray},
      {.name = "tracing-changes-nothing",
       .statement = "A traced function has the results and the side effects of the plain one.",
       .reach = Reach::kTracers,
       .runs = 600,
       .draw = snippet},
      {.name = "cached-calls-equal-fresh",
       .statement = "A call gives the same after other calls as it does alone.",
       .reach = Reach::kCompilers,
       .runs = 400,
       .draw = snippet_called_again,
       .twins = each_call_alone,
       .blame = Blame::kIfTwinsAreRight},
      {.name = "graph-breaks-change-nothing",
       .statement = "A graph break before any statement changes nothing.",
       .reach = Reach::kTracers,
       .needs = {Feature::kTensorValues},
       .runs = 200,
       .draw = snippet,
       .twins = with_graph_breaks},
  };
}

}  // namespace tensorsift
