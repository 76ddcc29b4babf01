#include "fuzz/generate/calls.h"

#include <algorithm>

#include "fuzz/generate/case_builder.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

constexpr int kAttemptsPerCall = 3;

// The literal under any views.
Value& literal_of(Node& argument) {
  return argument.children.empty() ? argument.value : literal_of(argument.children[0]);
}

// A literal is contiguous, and each of its enclosures is one value.
bool is_same_literal(const Value& a, const Value& b) {
  if (a.collection && b.collection)
    return std::ranges::equal(a.items(), b.items(), is_same_literal);
  if (!a.array || !b.array) return a.kind == b.kind;
  const auto is_same_element = [](const Element& x, const Element& y) {
    return x.real.contains(y.real.point()) && x.imag.contains(y.imag.point());
  };
  return a.array->dtype == b.array->dtype && a.array->shape == b.array->shape &&
         std::ranges::equal(a.array->storage->elements, b.array->storage->elements,
                            is_same_element);
}

bool is_same_argument(const Node& a, const Node& b) {
  return a.kind == b.kind && a.name == b.name && is_same_literal(a.value, b.value) &&
         std::ranges::equal(a.children, b.children, is_same_argument);
}

// Parameters that hold positions or extents, which new values would put out of range.
std::set<std::string> index_parameters(const Case& test_case) {
  std::set<std::string> names;
  walk_code(test_case, [&names](const Node& node) {
    if (node.kind != Kind::kApply) return;
    const std::vector<Parameter>& parameters = find_operator(node.name)->parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Role role = parameters[i].role;
      if ((role >= Role::kIndexVector && role <= Role::kLabels) || is_mutable(role))
        walk(node.children[i], [&names](const Node& part) { names.insert(part.name); });
    }
  });
  return names;
}

Value redrawn(Choices& choices, const Array& like, DType dtype, const Shape& shape) {
  Array array =
      draw_array(choices, dtype, shape,
                 like.requires_grad ? draw_smooth_class(choices) : draw_value_class(choices));
  array.container = like.container;
  array.requires_grad = like.requires_grad;
  return Value::of(std::move(array));
}

void renew_values(const Case& test_case, Call& call, Choices& choices) {
  const std::set<std::string> indices = index_parameters(test_case);
  for (size_t i = 0; i < call.size(); ++i) {
    Value& literal = literal_of(call[i]);
    if (!literal.array || literal.is_scalar()) continue;
    if (indices.contains(test_case.parameters[i])) {
      literal = literal.deep_copy();
      choices.shuffle(literal.array->storage->elements);
    } else {
      literal = redrawn(choices, *literal.array, literal.array->dtype, literal.array->shape);
    }
  }
}

// Changes an extent wherever it occurs, so that the arguments still fit each other.
void vary_extent(Call& call, int64_t extent, Choices& choices) {
  const int64_t other = choices.percent(50) ? extent + 1 : draw_extent(choices);
  for (Node& argument : call) {
    Value& literal = literal_of(argument);
    if (!literal.is_tensor() || std::ranges::count(literal.array->shape, extent) == 0) continue;
    Shape shape = literal.array->shape;
    std::ranges::replace(shape, extent, other);
    // The extent may stand on every axis, so the size is checked before any array is made.
    double size = 1;
    for (int64_t length : shape) size *= std::max<int64_t>(length, 1);
    if (size <= 8 * std::max<int64_t>(literal.array->size(), 16))
      literal = redrawn(choices, *literal.array, literal.array->dtype, shape);
  }
}

void vary_tensor(const Case& test_case, Call& call, size_t position, const Profile& profile,
                 Choices& choices) {
  Node& argument = call[position];
  const Array old = *literal_of(argument).array;
  const bool is_plain =
      argument.kind == Kind::kLiteral && !old.requires_grad && old.container == Container::kTensor;
  switch (choices.weighted({25, old.rank() > 0 ? 35 : 0, is_plain ? 15 : 0,
                            is_plain && old.rank() == 2 ? 15 : 0, is_plain ? 20 : 0})) {
    case 0:
      return renew_values(test_case, call, choices);
    case 1:
      return vary_extent(call, choices.pick(old.shape), choices);
    case 2:
      argument.value = redrawn(choices, old, draw_dtype(choices, profile.dtypes), old.shape);
      return;
    case 3:
      argument = {Kind::kApply,
                  "permute",
                  {Node::literal(redrawn(choices, old, old.dtype, {old.shape[1], old.shape[0]})),
                   Node::literal(Value::integers({1, 0}))}};
      return;
    default:
      for (size_t earlier = 0; earlier < position; ++earlier) {
        const Value& other = call[earlier].value;
        if (!other.is_tensor() || other.array->shape != old.shape || other.array->requires_grad)
          continue;
        argument = Node::variable(test_case.parameters[earlier]);
        if (choices.percent(40))
          argument =
              Node::of(Kind::kItem, {argument, Node::literal({.kind = Value::Kind::kEllipsis})});
        return;
      }
      renew_values(test_case, call, choices);
  }
}

void vary(const Case& test_case, Call& call, const Profile& profile, Choices& choices) {
  // Scalars are few and their guards subtle, so they get a second chance.
  size_t position = choices.below(call.size());
  if (!call[position].value.is_scalar()) position = choices.below(call.size());
  Value& literal = literal_of(call[position]);
  if (literal.is_scalar()) {
    literal = neighbour_of(choices, literal);
  } else if (literal.array) {
    vary_tensor(test_case, call, position, profile, choices);
  } else if (literal.collection && !literal.items().empty()) {
    literal = literal.deep_copy();
    if (literal.items().back().is_scalar())
      literal.items().back() = neighbour_of(choices, literal.items().back());
    if (literal.kind == Value::Kind::kList && choices.percent(50))
      literal.items().push_back(Value::integer(2));
  }
}

// Whether every call returns, within the profile, and with no undefined integer on the way.
bool is_sound(const Case& test_case, const Profile& profile) {
  bool informative = true;
  const auto inspect = [&informative](int, const Node& node, const Value& value) {
    if (node.kind == Kind::kApply && value.array && is_integral(value.array->dtype))
      informative &= is_informative(value);
  };
  const std::optional<Evaluation> evaluation = try_evaluate(
      test_case, profile.dialect, {.on_value = inspect, .gradients = Gradients::kSkipped});
  return evaluation && informative && profile.features.covers(evaluation->used) &&
         std::ranges::all_of(evaluation->calls, [](const CallRecord& call) {
           return call.status == CallRecord::Status::kReturned;
         });
}

// Adds `call` if it is sound. Calls that share no state are tried alone, which is quicker.
bool try_call(Case& test_case, Call call, const Profile& profile) {
  std::vector<Call> earlier;
  if (test_case.preamble.empty()) earlier.swap(test_case.calls);
  test_case.calls.push_back(std::move(call));
  const bool sound = is_sound(test_case, profile);
  if (!sound) test_case.calls.pop_back();
  test_case.calls.insert(test_case.calls.begin(), std::make_move_iterator(earlier.begin()),
                         std::make_move_iterator(earlier.end()));
  return sound;
}

}  // namespace

Value neighbour_of(Choices& choices, const Value& scalar) {
  const Array& old = *scalar.array;
  const Wide value = old[0].real.point();
  const auto like_it = [&old](Wide x) {
    return Value::scalar(old.container, old.dtype, {Interval::exactly(x)});
  };
  if (is_float(old.dtype) && (value == 0 || choices.percent(10))) return like_it(-value);
  if (old.dtype == DType::kBool && choices.percent(50)) return like_it(1 - value);
  if (choices.percent(value == 0 || value == 1 ? 50 : 5)) {
    // Equal numbers of different types compare and hash alike.
    const DType dtype = choices.pick({DType::kBool, DType::kInt64, DType::kFloat64});
    const Container container =
        choices.percent(70) ? old.container
                            : choices.pick({Container::kPythonScalar, Container::kNumpyScalar});
    return Value::scalar(container, dtype, {Interval::exactly(value != 0)});
  }
  if (category_of(old.dtype) == Category::kInteger && value >= -2 && value < 20 &&
      choices.percent(50))
    return like_it(value + 1);
  return draw_scalar(choices, old.container, old.dtype,
                     choices.percent(50) ? ValueClass::kSmallWhole : draw_value_class(choices));
}

void add_calls_with_new_values(Case& test_case, size_t count, const Profile& profile,
                               Choices& choices) {
  while (test_case.calls.size() < count) {
    bool added = false;
    for (int attempt = 0; attempt < kAttemptsPerCall && !added; ++attempt) {
      Call call = test_case.calls[0];
      renew_values(test_case, call, choices);
      added = try_call(test_case, std::move(call), profile);
    }
    if (!added) test_case.calls.push_back(test_case.calls[0]);
  }
}

int64_t count_distinct_calls(const Case& test_case) {
  const std::vector<Call>& calls = test_case.calls;
  int64_t count = 0;
  for (auto call = calls.begin(); call != calls.end(); ++call) {
    count += std::none_of(calls.begin(), call, [&call](const Call& earlier) {
      return std::ranges::equal(earlier, *call, is_same_argument);
    });
  }
  return count;
}

void add_varied_calls(Case& test_case, size_t count, const Profile& profile, Choices& choices) {
  if (test_case.parameters.empty()) return;
  const size_t wanted = test_case.calls.size() + count;
  for (size_t attempt = 0; attempt < 2 * count && test_case.calls.size() < wanted; ++attempt) {
    Call call = test_case.calls.back();
    vary(test_case, call, profile, choices);
    try_call(test_case, std::move(call), profile);
  }
  // A guard may notice a change in one direction only. Calls that share state keep their order.
  if (test_case.preamble.empty() && choices.percent(30)) std::ranges::reverse(test_case.calls);
}

}  // namespace tensorsift
