#include "properties/twins/twins.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

constexpr size_t kMostBreaks = 8;

// Inserts `statement` before the nth statement, counting those of inner blocks too.
void insert_before(std::vector<Node>& statements, const Node& statement, int64_t& n) {
  for (size_t i = 0; i < statements.size() && n >= 0; ++i) {
    if (n-- == 0) {
      statements.insert(statements.begin() + i, statement);
      return;
    }
    for (Node& child : statements[i].children) {
      if (child.kind == Kind::kBlock) insert_before(child.children, statement, n);
    }
  }
}

// The returned expression, or null.
Node* result_of(Case& test_case) {
  if (test_case.body.empty() || test_case.body.back().kind != Kind::kReturn) return nullptr;
  return test_case.body.back().children.data();
}

}  // namespace

std::vector<Case> with_graph_breaks(const Case& test_case, const Dialect& /*dialect*/) {
  Case probed = test_case;
  // No tracer can follow a branch on data.
  const Node probe = add_parameter(probed, Value::of(Array::zeros(DType::kFloat32, {})));
  const Node nothing = Node::of(Kind::kBlock, {});
  const Node interruption = Node::of(Kind::kIf, {probe, nothing, nothing});
  std::vector<Case> twins;
  for (int64_t place = 0;; ++place) {
    Case twin = probed;
    int64_t left = place;
    insert_before(twin.body, interruption, left);
    if (left >= 0) break;
    twins.push_back(std::move(twin));
  }
  // The last breaks have the most state to carry.
  if (twins.size() > kMostBreaks) twins.erase(twins.begin(), twins.end() - kMostBreaks);
  return twins;
}

std::vector<Case> with_identities(const Case& test_case, const Dialect& /*dialect*/) {
  std::vector<Case> twins;
  for (const auto& [name, neutral] : {std::pair{"add", 0}, {"sub", 0}, {"mul", 1}, {"div", 1}}) {
    Node* result = result_of(twins.emplace_back(test_case));
    if (result == nullptr) return {};
    // The negation keeps the identity from being what is returned, which must stay a new tensor.
    const Node same{
        Kind::kApply, name, {*result, Node::literal(Value::integer(neutral))}, Form::kOperator};
    *result = neutral == 0 ? Node{Kind::kApply, "neg", {same}, Form::kOperator} : same;
  }
  return twins;
}

std::vector<Case> computed_twice(const Case& test_case, const Dialect& /*dialect*/) {
  Case twin = test_case;
  Node* result = result_of(twin);
  if (result == nullptr) return {};
  *result = Node::of(Kind::kTuple, {*result});
  for (const Node& statement : test_case.body) {
    if (statement.assigned_name() != nullptr) result->children.push_back(statement.children[1]);
  }
  return {std::move(twin)};
}

}  // namespace tensorsift
