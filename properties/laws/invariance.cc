// What must make no difference to a result.
#include "fuzz/generate/application.h"
#include "fuzz/generate/generator.h"
#include "properties/law.h"
#include "properties/twins/twins.h"

namespace tensorsift {
namespace {

Drawn any_operator(const Drawing& drawing) { return draw_application_in_turn(drawing, nullptr); }

// An operator, most likely on a tensor of one of these shapes.
auto on_shapes(std::vector<Shape> shapes, std::optional<ValueClass> value_class = std::nullopt) {
  return [shapes = std::move(shapes), value_class](const Drawing& drawing) {
    return draw_application_in_turn(
        drawing, has_role({Role::kTensor, Role::kOperand}), [&](CaseBuilder& builder) {
          Choices& choices = builder.choices;
          const DType dtype = draw_dtype(choices, builder.dtypes);
          const Shape shape = choices.pick(shapes);
          return offer_tensor(builder, draw_array(choices, dtype, shape,
                                                  value_class.value_or(builder.value_class())));
        });
  };
}

Drawn short_program(const Drawing& drawing) { return draw_program(drawing, some_statements(1, 3)); }

}  // namespace

std::vector<Law> invariance_laws() {
  return {
      {.name = "forms-agree",
       .statement = "The operator, method, function, in-place and out= forms agree.",
       .runs = 450,
       .draw = any_operator,
       .twins = in_other_forms},
      {.name = "layout-is-irrelevant",
       .statement = "A result does not depend on the strides or the offset of an operand.",
       .needs = {Feature::kAliasing},
       .runs = 450,
       .draw = on_shapes({{2, 3}, {3, 5}, {2, 3, 4}, {17, 2}, {1, 2, 4, 4}}),
       .twins = in_other_layouts},
      {.name = "position-is-irrelevant",
       .statement = "An element is treated alike in a vector, in its tail and in a short row.",
       .runs = 450,
       .draw = on_shapes({{19}, {35}, {67}, {2, 19}}, ValueClass::kSprinkled),
       .twins = at_other_positions},
      {.name = "batching-is-irrelevant",
       .statement = "An operator is as right on a batch as on one member of it.",
       .runs = 450,
       .draw = on_shapes({{5}, {3, 3}, {2, 4}, {4, 3}, {2, 2, 3}}),
       .twins = in_a_batch},
      {.name = "identities-change-nothing",
       .statement = "A compiler simplifies x + 0, x - 0, x * 1 and x / 1 only where that is exact.",
       .reach = Reach::kCompilers,
       .runs = 150,
       .draw = on_shapes({{12}, {3, 4}}, ValueClass::kSpecial),
       .twins = with_identities},
      {.name = "repeats-stay-apart",
       .statement = "A repeated expression sees the writes in between, and gives a new tensor.",
       .reach = Reach::kCompilers,
       .runs = 250,
       .draw = short_program,
       .twins = computed_twice},
  };
}

}  // namespace tensorsift
