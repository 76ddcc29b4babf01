#include "fuzz/generate/operands.h"

#include <algorithm>
#include <numeric>

namespace tensorsift {
namespace {

using Kind = Node::Kind;

Node slice_node(Value start, Value stop, Value step) {
  return Node::of(Kind::kSlice, {Node::literal(std::move(start)), Node::literal(std::move(stop)),
                                 Node::literal(std::move(step))});
}

// A literal seen through a transpose or a strided slice, with the given shape.
Node strided_argument(CaseBuilder& builder, DType dtype, Shape shape) {
  Choices& choices = builder.choices;
  const Support* permute = builder.dialect().support(*find_operator("permute"));
  if (shape.size() > 1 && permute != nullptr && permute->has(Form::kFunction) &&
      permute->dtypes.contains(dtype) && choices.percent(65)) {
    Shape order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    choices.shuffle(order);
    Shape stored(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) stored[order[axis]] = shape[axis];
    return {Kind::kApply,
            "permute",
            {Node::literal(Value::of(draw_array(choices, dtype, stored, builder.value_class()))),
             integers_node(order)}};
  }
  const int64_t start = choices.between(0, 1);
  const int64_t step = 2 - start * choices.between(0, 1);
  shape.back() = start + shape.back() * step;
  const Node index =
      Node::of(Kind::kTuple, {Node::literal({.kind = Value::Kind::kEllipsis}),
                              slice_node(Value::integer(start), {}, Value::integer(step))});
  return Node::of(
      Kind::kItem,
      {Node::literal(Value::of(draw_array(choices, dtype, shape, builder.value_class()))), index});
}

}  // namespace

Node new_tensor(CaseBuilder& builder, DType dtype, const Shape& shape) {
  const bool is_leaf =
      builder.differentiates &&
      (is_float(dtype) || (is_complex(dtype) && builder.features.has(Feature::kComplexGradients)));
  if (!is_leaf && !shape.empty() && builder.features.has(Feature::kAliasing) &&
      builder.choices.percent(22)) {
    return builder.parameter(strided_argument(builder, dtype, shape));
  }
  Array array = draw_array(builder.choices, dtype, shape, builder.value_class());
  array.requires_grad = is_leaf;
  return builder.parameter(Node::literal(Value::of(std::move(array))));
}

Node some_tensor(CaseBuilder& builder, DTypeSet dtypes, int least_rank) {
  Choices& choices = builder.choices;
  const auto fits = [=](const Value& value) {
    return value.is_tensor() && dtypes.contains(value.array->dtype) &&
           value.array->rank() >= least_rank;
  };
  if (const auto variable = choices.percent(88) ? builder.pick_variable(fits) : std::nullopt)
    return *variable;
  // Beyond a vector, loops are unrolled or blocked, and have another tail.
  if (builder.most_elements == kMostElements && choices.percent(8))
    return new_tensor(builder, draw_dtype(choices, dtypes),
                      choices.pick<Shape>({{131}, {261}, {3, 87}}));
  const bool is_long = builder.sweep_class && choices.percent(55);
  Shape shape = is_long ? choices.pick<Shape>({{67}, {67}, {3, 35}})
                        : draw_shape(choices, builder.most_elements);
  while (shape.size() < least_rank) shape = draw_shape(choices, builder.most_elements);
  return new_tensor(builder, draw_dtype(choices, dtypes), shape);
}

Node some_scalar(CaseBuilder& builder, Category category) {
  Choices& choices = builder.choices;
  const auto fits = [category](const Value& value) {
    return value.is_scalar() && category_of(value.array->dtype) == category;
  };
  if (const auto variable = choices.percent(50) ? builder.pick_variable(fits) : std::nullopt)
    return *variable;
  Container container = Container::kPythonScalar;
  DType dtype = python_dtype(category);
  if (builder.features.has(Feature::kPython) && choices.percent(40)) {
    const std::array<DTypeSet, 4> by_category = {
        kBools, kIntegers, {DType::kFloat16, DType::kFloat32, DType::kFloat64}, kComplexes};
    container = Container::kNumpyScalar;
    dtype = draw_dtype(choices, by_category[static_cast<int>(category)]);
  }
  // Compilers treat these constants specially.
  const ValueClass value_class =
      choices.percent(40) ? ValueClass::kSmallWhole : builder.value_class();
  Node literal = Node::literal(draw_scalar(choices, container, dtype, value_class));
  if (category == Category::kFloat && choices.percent(20))
    literal.value = Value::scalar(container, dtype,
                                  {Interval::exactly(choices.pick<Wide>({0, -0.0L, 1, -1, 0.5}))});
  return builder.features.has(Feature::kPlainArguments) && choices.percent(60)
             ? builder.parameter(literal)
             : literal;
}

Node draw_subscript(CaseBuilder& builder, const Shape& shape) {
  Choices& choices = builder.choices;
  std::vector<Node> parts;
  const size_t count = choices.between(std::min<int64_t>(shape.size(), 1), shape.size());
  const bool from_the_end = count == 0 || choices.percent(20);
  if (from_the_end) parts.push_back(Node::literal({.kind = Value::Kind::kEllipsis}));
  for (size_t i = 0; i < count; ++i) {
    const int64_t extent = shape[from_the_end ? shape.size() - count + i : i];
    const auto bound = [&] {
      return choices.percent(45) ? Value{}
                                 : Value::integer(choices.between(-extent - 1, extent + 1));
    };
    if (choices.percent(8)) parts.push_back(Node::literal({}));
    if (extent > 0 && choices.percent(30)) {
      parts.push_back(integer_node(choices.between(-extent, extent - 1)));
    } else if (choices.percent(50)) {
      // Neighbouring windows of one length, as in a shift.
      const int64_t start = choices.between(0, 1);
      parts.push_back(slice_node(Value::integer(start), Value::integer(start + extent - 1), {}));
    } else {
      const Value start = bound();
      const Value stop = bound();
      parts.push_back(slice_node(
          start, stop, choices.percent(30) ? Value::integer(choices.between(2, 3)) : Value{}));
    }
  }
  return parts.size() == 1 ? parts[0] : Node::of(Kind::kTuple, parts);
}

}  // namespace tensorsift
