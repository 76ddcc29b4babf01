// Passes for models and other cases with opaque nodes. They guess, and eager turns down what does
// not run.
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

// A larger literal is harder to read than the code that makes it.
constexpr int64_t kLargestLiteral = 256;

bool reads(std::span<const Node> statements, const std::string& name) {
  return Case{.body = {statements.begin(), statements.end()}}.uses_variable(name);
}

// The last assignment, before `end`, of each variable that is used from there on.
std::vector<const Node*> live_assignments(const std::vector<Node>& block, size_t end) {
  std::vector<const Node*> live;
  std::set<std::string> seen;
  for (size_t i = end; i-- > 0;) {
    const std::string* name = block[i].assigned_name();
    if (name != nullptr && seen.insert(*name).second && reads(std::span(block).subspan(end), *name))
      live.insert(live.begin(), &block[i]);
  }
  return live;
}

// Returns what the statements from `end` on would have been given.
bool attempt_cutting_tail(Minimizer& minimizer, size_t end) {
  Case candidate = minimizer.best();
  std::vector<Node>& block = main_block(candidate);
  Node results{Kind::kTuple};
  for (const Node* assignment : live_assignments(block, end))
    results.children.push_back(assignment->children[0]);
  if (results.children.empty()) return false;
  block.resize(end);
  block.push_back(
      Node::of(Kind::kReturn, {results.children.size() == 1 ? results.children[0] : results}));
  return minimizer.attempt(without_dead_code(std::move(candidate)));
}

// Passes in what the statements before `end` have computed.
bool attempt_cutting_head(Minimizer& minimizer, size_t end) {
  Case before = minimizer.best();
  const std::vector<Node>& block = main_block(before);
  std::vector<const Node*> values;
  std::vector<ptrdiff_t> positions;
  for (const Node* assignment : live_assignments(block, end)) {
    values.push_back(&assignment->children[1]);
    positions.push_back(assignment - block.data());
  }
  std::optional<Case> candidate = with_reference_values(before, values, minimizer.oracle());
  if (!candidate) return false;
  std::vector<Node>& rest = main_block(*candidate);
  std::map<std::string, Node> parameters;
  for (const ptrdiff_t position : positions)
    parameters[*rest[position].assigned_name()] = rest[position].children[1];
  rest.erase(rest.begin(), rest.begin() + end);
  for (Node& statement : rest) statement = with_variables(statement, parameters);
  return minimizer.attempt(without_dead_code(*std::move(candidate)));
}

// Nothing unless that child stands in a list.
std::optional<Node> without_child(Node node, size_t child) {
  static const RE2 later(R"(, (\w+=)?$)");
  static const RE2 first(R"(([(\[])(\w+=)?$)");
  node.children.erase(node.children.begin() + child);
  if (node.kind == Kind::kTuple) return node;
  std::vector<std::string> parts = absl::StrSplit(node.name, Node::kHole);
  std::string& next = parts[child + 1];
  if (!next.starts_with(", ") && !next.starts_with(')') && !next.starts_with(']'))
    return std::nullopt;
  if (!RE2::Replace(&parts[child], later, "")) {
    if (!RE2::Replace(&parts[child], first, "\\1")) return std::nullopt;
    if (next.starts_with(", ")) next.erase(0, 2);
  }
  parts[child] += next;
  parts.erase(parts.begin() + child + 1);
  node.name = absl::StrJoin(parts, std::string{Node::kHole});
  return node;
}

// Of the integers in the code and the calls, and of the extents of the arguments.
Case with_sizes(Case test_case, const std::function<int64_t(int64_t)>& resize) {
  const auto edit = [&resize](Node& node) {
    const std::shared_ptr<Array> array = node.value.array;
    if (!array) return;
    if (node.value.is(Container::kPythonScalar) && array->dtype == DType::kInt64) {
      node.value = Value::integer(resize(node.value.to_integer()));
    } else if (!array->is_scalar()) {
      Array window = *array;
      for (int64_t& extent : window.shape) extent = resize(extent);
      if (window.shape != array->shape) node.value = Value::of(window.copy());
    }
  };
  walk_all(test_case, edit);
  return test_case;
}

bool attempt_size(Minimizer& minimizer, int64_t size, int64_t smaller) {
  const auto alone = [=](int64_t other) { return other == size ? smaller : other; };
  // The width of a projection, say, is some multiple of that of its model.
  const auto with_multiples = [=](int64_t other) {
    return other > 0 && other % size == 0 ? other / size * smaller : other;
  };
  return minimizer.attempt(with_sizes(minimizer.best(), with_multiples)) ||
         minimizer.attempt(with_sizes(minimizer.best(), alone));
}

}  // namespace

void drop_preamble(Minimizer& minimizer) {
  Case candidate = minimizer.best();
  candidate.preamble.clear();
  minimizer.attempt(std::move(candidate));
}

void cut_statements(Minimizer& minimizer) {
  const auto length = [&minimizer] {
    Case best = minimizer.best();
    const std::vector<Node>& block = main_block(best);
    return block.empty() || block.back().kind != Kind::kReturn ? 0 : block.size() - 1;
  };
  for (size_t part = length() / 2; part > 0; part /= 2) {
    while (part < length() && (attempt_cutting_tail(minimizer, length() - part) ||
                               attempt_cutting_head(minimizer, part))) {
      part = std::min(part, std::max<size_t>(length() / 2, 1));
    }
  }
}

void drop_operands(Minimizer& minimizer) {
  for_each_code_node(minimizer, [&](size_t index, Node node) {
    if (node.kind != Kind::kOpaque && node.kind != Kind::kTuple) return;
    for (size_t child = node.children.size(); child-- > 0;) {
      const std::optional<Node> shorter = without_child(node, child);
      if (shorter && minimizer.attempt(with_node(minimizer.best(), index, *shorter)))
        node = *shorter;
    }
  });
}

void shrink_sizes(Minimizer& minimizer) {
  std::set<int64_t, std::greater<>> sizes;
  with_sizes(minimizer.best(), [&sizes](int64_t size) { return *sizes.insert(size).first; });
  for (const int64_t size : sizes) {
    for (const int64_t smaller : std::set<int64_t>{1, 2, 4, size / 2}) {
      if (smaller > 0 && smaller < size && attempt_size(minimizer, size, smaller)) break;
    }
  }
}

void literal_arguments(Minimizer& minimizer) {
  for (size_t i = 0; i < minimizer.best().parameters.size(); ++i) {
    Case candidate = minimizer.best();
    const auto make_literal = [&](int call, const Node& node, const Value& value) {
      Node& argument = candidate.calls[call][i];
      if (node.kind != Kind::kVariable || node.name != candidate.parameters[i] ||
          argument.kind == Kind::kLiteral)
        return;
      int64_t size = 0;
      for_each_array(value, [&size](const Array& array) { size += array.size(); });
      if (size <= kLargestLiteral) argument = literal_for(value).value_or(argument);
    };
    minimizer.oracle().expect(minimizer.best(), {.on_value = make_literal});
    minimizer.attempt(std::move(candidate));
  }
}

void plain_floats(Minimizer& minimizer) {
  std::map<OperandType, OperandType> replacements;
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat64})
    replacements[{Container::kTensor, dtype}] = {Container::kTensor, DType::kFloat32};
  minimizer.attempt(with_operand_types(minimizer.best(), replacements));
}

void round_values(Minimizer& minimizer) {
  const auto rounded = [](const Value& value) {
    const Array array = value.array->copy();
    for (Element& element : array.storage->elements)
      element.real = Interval::exactly(std::round(4 * element.real.point()) / 4 + 0.0L);
    return Value::of(array);
  };
  Case candidate = minimizer.best();
  edit_arguments(candidate, rounded);
  if (minimizer.attempt(candidate)) return;
  for (int position = 0; edit_argument(candidate = minimizer.best(), position, rounded); ++position)
    minimizer.attempt(candidate);
}

}  // namespace tensorsift
