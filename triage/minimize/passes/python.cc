// Passes that replace Python by plainer Python, so that the hits of one bug in a tracer meet.
#include <algorithm>

#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;
using Readings = std::map<const Node*, std::vector<Node>>;

constexpr size_t kMostCalls = 4;

Value plain_tensor() {
  return Value::of(filled(Array::zeros(DType::kFloat32, {1}), {Interval::exactly(1)}));
}

// What each use of a variable has read, in order.
Readings readings_of(const Case& test_case, const Dialect& dialect) {
  Readings readings;
  const auto note = [&readings](int, const Node& node, const Value& value) {
    if (node.kind != Kind::kVariable) return;
    if (std::optional<Node> literal = literal_for(value))
      readings[&node].push_back(*std::move(literal));
  };
  evaluate(test_case, dialect, {.on_value = note});
  return readings;
}

// The block as the function, with a call for each time that it ran. Nothing if that is only once.
std::optional<Case> block_as_function(const Case& test_case, const Node& block,
                                      const Readings& readings) {
  Case result{.preamble = test_case.preamble,
              .calls = std::vector<Call>(kMostCalls),
              .dynamic = test_case.dynamic};
  std::set<std::string> bound;
  std::string returned;
  for (const Node& statement : block.children) {
    if (statement.kind == Kind::kGlobal || statement.kind == Kind::kNonlocal) continue;
    walk(statement, [&](const Node& node) {
      const auto read = readings.find(&node);
      if (read == readings.end() || !bound.insert(node.name).second) return;
      result.parameters.push_back(node.name);
      result.calls.resize(std::min(result.calls.size(), read->second.size()));
      for (size_t call = 0; call < result.calls.size(); ++call)
        result.calls[call].push_back(read->second[call]);
    });
    if (statement.stored_name() != nullptr) bound.insert(returned = *statement.stored_name());
    result.body.push_back(statement);
  }
  if (result.calls.size() < 2 || result.parameters.empty()) return std::nullopt;
  if (result.body.back().kind != Kind::kReturn) {
    const Node last = Node::variable(returned.empty() ? result.parameters[0] : returned);
    result.body.push_back(Node::of(Kind::kReturn, {last}));
  }
  return result;
}

// Whether it appends to a collection, or stores in one.
bool changes_a_collection(const Node& statement) {
  if (statement.kind == Kind::kIf)
    return std::ranges::any_of(statement.children[1].children, changes_a_collection);
  if (statement.children.empty()) return false;
  const Node& first = statement.children[0];
  if (statement.kind == Kind::kEvaluate)
    return first.kind == Kind::kCall && first.children[0].name == "append";
  return (statement.kind == Kind::kAssign || statement.kind == Kind::kUpdate) &&
         (first.kind == Kind::kAttribute || first.kind == Kind::kItem);
}

// The loop counts its turns in the result, in the place of the statement at `position` of its body.
Case with_counting_loop(Case test_case, size_t index, size_t position, bool breaks) {
  const Node x = add_parameter(test_case, plain_tensor());
  std::vector<Node>& body = code_nodes(test_case)[index]->children[1].children;
  body[position] = Node::assign(x.name, {Kind::kApply, "add", {x, x}, Form::kOperator});
  if (breaks) body.insert(body.begin() + position + 1, Node::of(Kind::kEvaluate, {item_call(x)}));
  if (!test_case.body.empty() && test_case.body.back().kind == Kind::kReturn)
    test_case.body.pop_back();
  test_case.body.push_back(Node::of(Kind::kReturn, {x}));
  return test_case;
}

// A function that only returns the length of one argument.
Case length_alone(const Case& test_case, size_t parameter) {
  const Node length = Node::of(Kind::kCall, {Node::variable("len"), Node::variable("x")});
  Case result{.parameters = {"x"},
              .body = {Node::of(Kind::kReturn, {length})},
              .dynamic = test_case.dynamic};
  for (const Call& call : test_case.calls) result.calls.push_back({call[parameter]});
  return result;
}

}  // namespace

void repeated_code_to_calls(Minimizer& minimizer) {
  const Case before = minimizer.best();
  std::vector<const Node*> blocks;
  walk_code(before, [&blocks](const Node& node) {
    if (node.kind == Kind::kFor || node.kind == Kind::kDef) blocks.push_back(&node.children[1]);
  });
  if (blocks.empty()) return;
  const Readings readings = readings_of(before, minimizer.dialect());
  for (const Node* block : blocks) {
    const std::optional<Case> candidate = block_as_function(before, *block, readings);
    if (candidate && attempt_tidy(minimizer, *candidate)) return;
  }
}

void drop_collections(Minimizer& minimizer) {
  for_each_code_node(minimizer, [&](size_t index, Node loop) {
    if (loop.kind != Kind::kFor) return;
    const std::vector<Node>& body = loop.children[1].children;
    for (size_t i = 0; i < body.size(); ++i) {
      if (!changes_a_collection(body[i])) continue;
      // The statement may also have broken the graph.
      for (const bool breaks : {false, true}) {
        if (attempt_tidy(minimizer, with_counting_loop(minimizer.best(), index, i, breaks))) return;
      }
    }
    loop.children[0] =
        Node::of(Kind::kCall, {Node::variable("range"), Node::literal(Value::integer(2))});
    attempt_tidy(minimizer, with_node(minimizer.best(), index, loop));
  });
  const Case before = minimizer.best();
  for (size_t i = 0; i < before.parameters.size(); ++i) {
    if (!before.calls[0][i].value.collection) continue;
    Case candidate = before;
    for (Call& call : candidate.calls) call[i] = Node::literal(plain_tensor());
    // A stale length shows in many ways.
    if (minimizer.attempt(std::move(candidate)) ||
        (before.calls.size() > 1 && minimizer.attempt(length_alone(before, i))))
      return;
  }
}

}  // namespace tensorsift
