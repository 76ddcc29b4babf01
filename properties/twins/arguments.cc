#include <algorithm>
#include <numeric>

#include "properties/twins/twins.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;
// From the coordinates of an element of the new tensor to those of the old.
using CoordinateMap = std::function<Shape(Shape)>;

Value rearranged(const Array& old, const Shape& shape, const CoordinateMap& origin_of) {
  Array array = Array::zeros(old.dtype, shape);
  array.requires_grad = old.requires_grad;
  for (int64_t i = 0; i < array.size(); ++i)
    array[i] = old[ravel(origin_of(unravel(i, shape)), old.shape)];
  return Value::of(std::move(array));
}

// Replaces each argument that is a plain tensor with elements and axes. Nothing if there is none.
std::optional<Case> with_tensors(Case test_case,
                                 const std::function<std::optional<Node>(const Array&)>& replace) {
  bool changed = false;
  for (Call& call : test_case.calls) {
    for (Node& argument : call) {
      const Value& value = argument.value;
      if (!value.is_tensor() || value.array->rank() == 0 || value.array->size() == 0) continue;
      if (std::optional<Node> replacement = replace(*value.array)) {
        argument = *std::move(replacement);
        changed = true;
      }
    }
  }
  return changed ? std::optional(std::move(test_case)) : std::nullopt;
}

// The same for the first such tensor and those of its shape, which go together element by element.
std::optional<Case> with_peers(const Case& test_case,
                               const std::function<Value(const Array&)>& replace) {
  std::optional<Shape> first;
  return with_tensors(test_case, [&](const Array& old) -> std::optional<Node> {
    if (!first) first = old.shape;
    if (old.shape != *first) return std::nullopt;
    return Node::literal(replace(old));
  });
}

std::optional<Node> stored_transposed(const Array& old) {
  if (old.rank() < 2 || old.requires_grad) return std::nullopt;
  const auto reversed = [](Shape shape) {
    std::ranges::reverse(shape);
    return shape;
  };
  Shape order(old.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  return Node{Kind::kApply,
              "permute",
              {Node::literal(rearranged(old, reversed(old.shape), reversed)),
               Node::literal(Value::integers(order))}};
}

// The elements stand at odd positions of a tensor that is twice as long, between other values.
std::optional<Node> stored_with_gaps(const Array& old) {
  if (old.requires_grad) return std::nullopt;
  const int64_t length = old.shape.back();
  Shape shape = old.shape;
  shape.back() *= 2;
  const Value stored = rearranged(old, shape, [length](Shape at) {
    at.back() = at.back() % 2 == 1 ? at.back() / 2 : length - 1 - at.back() / 2;
    return at;
  });
  const Node odd = Node::of(Kind::kSlice, {Node::literal(Value::integer(1)), Node::literal({}),
                                           Node::literal(Value::integer(2))});
  return Node::of(Kind::kItem,
                  {Node::literal(stored),
                   Node::of(Kind::kTuple, {Node::literal({.kind = Value::Kind::kEllipsis}), odd})});
}

std::vector<Case> those_made(std::initializer_list<std::optional<Case>> twins) {
  std::vector<Case> made;
  for (const std::optional<Case>& twin : twins) {
    if (twin) made.push_back(*twin);
  }
  return made;
}

}  // namespace

std::vector<Case> in_other_layouts(const Case& test_case, const Dialect& /*dialect*/) {
  return those_made(
      {with_tensors(test_case, stored_transposed), with_tensors(test_case, stored_with_gaps)});
}

std::vector<Case> at_other_positions(const Case& test_case, const Dialect& /*dialect*/) {
  constexpr int64_t kShortRow = 3;
  int64_t length = 0;
  const auto window = [&](int64_t start, int64_t longest) {
    return with_peers(test_case, [&](const Array& old) {
      length = old.shape.back();
      Shape shape = old.shape;
      shape.back() = std::min(length, longest);
      return rearranged(old, shape, [&](Shape at) {
        at.back() = (at.back() + start) % length;
        return at;
      });
    });
  };
  // What stood in a vectorized part now stands in the tail.
  const std::optional<Case> rotated = window(kShortRow, kMaxElements);
  if (!rotated || test_case.calls.size() > 1) return {};
  // All the same elements, a few to a call.
  Case in_rows = test_case;
  in_rows.calls.clear();
  for (int64_t start = 0; start < length; start += kShortRow)
    in_rows.calls.push_back(window(start, kShortRow)->calls[0]);
  return {*rotated, in_rows};
}

std::vector<Case> in_a_batch(const Case& test_case, const Dialect& /*dialect*/) {
  std::optional<Case> twin = with_peers(test_case, [](const Array& old) {
    Shape shape = old.shape;
    shape.insert(shape.begin(), 2);
    // The second member is the first, backwards.
    return rearranged(old, shape, [&old](Shape at) {
      if (at[0] == 1) at.back() = old.shape.back() - 1 - at.back();
      return Shape(at.begin() + 1, at.end());
    });
  });
  if (!twin) return {};
  const auto past_the_batch = [](const Value& axis) {
    return axis.is_scalar() && axis.to_integer() >= 0 ? Value::integer(axis.to_integer() + 1)
                                                      : axis;
  };
  for (Node* node : code_nodes(*twin)) {
    if (node->kind != Kind::kApply) continue;
    const std::vector<Parameter>& parameters = find_operator(node->name)->parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Role role = parameters[i].role;
      if (role != Role::kDim && role != Role::kDims && role != Role::kNewDim) continue;
      Value& axes = node->children[i].value;
      axes = past_the_batch(axes.deep_copy());
      if (axes.is_sequence())
        std::ranges::transform(axes.items(), axes.items().begin(), past_the_batch);
    }
  }
  return {*std::move(twin)};
}

std::vector<Case> without_gradients(const Case& test_case, const Dialect& dialect) {
  const std::optional<Evaluation> evaluation = try_evaluate(test_case, dialect);
  if (!evaluation) return {};
  const CallRecord& call = evaluation->calls[0];
  bool gives_floats = false;
  for_each_array(call.result, [&](const Array& array) { gives_floats |= is_float(array.dtype); });
  if (!gives_floats || std::ranges::all_of(call.gradients, &Value::is_none)) return {};
  Case twin = test_case;
  edit_arguments(twin, [](const Value& value) {
    const Value plain = value.deep_copy();
    plain.array->requires_grad = false;
    return plain;
  });
  return {std::move(twin)};
}

std::vector<Case> each_call_alone(const Case& test_case, const Dialect& /*dialect*/) {
  std::vector<Case> twins;
  if (test_case.calls.size() == 1) return twins;
  for (const Call& call : test_case.calls) twins.emplace_back(test_case).calls = {call};
  return twins;
}

}  // namespace tensorsift
