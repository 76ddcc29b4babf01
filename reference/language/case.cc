#include "reference/language/case.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "reference/operators/operator.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

bool is_constant(const Node& node) {
  if (node.kind == Kind::kTuple || node.kind == Kind::kSlice) {
    return std::ranges::all_of(node.children, is_constant);
  }
  return node.kind == Kind::kLiteral && !node.value.is(Container::kNumpyScalar) &&
         !node.value.is(Container::kNdarray) && !node.value.is_tensor();
}

bool is_graph_value(const Node& node);

bool is_graph_operand(const Node& node) { return is_constant(node) || is_graph_value(node); }

// Such an operator makes a tensor from plain values alone.
bool takes_no_tensor(const Node& application) {
  const Operator* row = find_operator(application.name);
  return row != nullptr && is_plain(row->parameters[0].role);
}

// An expression that gives tensors, provided that every variable holds tensors.
bool is_graph_value(const Node& node) {
  switch (node.kind) {
    case Kind::kVariable:
      return true;
    case Kind::kLiteral:
      return node.value.is_tensor();
    case Kind::kApply:
      return node.form != Form::kNumpy && std::ranges::all_of(node.children, is_graph_operand) &&
             (!std::ranges::all_of(node.children, is_constant) || takes_no_tensor(node));
    case Kind::kItem:
      return is_graph_value(node.children[0]) && is_constant(node.children[1]);
    case Kind::kTuple:
    case Kind::kList:
      return !node.children.empty() && std::ranges::all_of(node.children, is_graph_value);
    default:
      return false;
  }
}

bool is_graph_statement(const Node& node) {
  if (node.kind == Kind::kAssign && node.children[0].kind == Kind::kItem) {
    return is_graph_value(node.children[0]) && is_graph_operand(node.children[1]);
  }
  return (node.kind == Kind::kAssign || node.kind == Kind::kEvaluate ||
          node.kind == Kind::kReturn) &&
         std::ranges::all_of(node.children, is_graph_value);
}

bool uses(const Node& node, std::string_view name) {
  return (node.kind != Kind::kApply && node.kind != Kind::kAttribute && node.name == name) ||
         node.mentions(name) || std::ranges::any_of(node.children, [name](const Node& child) {
           return uses(child, name);
         });
}

}  // namespace

Node Node::assign(std::string name, Node value) {
  Node node{Kind::kAssign};
  node.children.reserve(2);
  node.children.push_back(variable(std::move(name)));
  node.children.push_back(std::move(value));
  return node;
}

const std::string* Node::assigned_name() const {
  return kind == Kind::kAssign && children[0].kind == Kind::kVariable ? &children[0].name : nullptr;
}

const std::string* Node::stored_name() const {
  const bool stores = kind == Kind::kAssign || kind == Kind::kUpdate;
  return stores && children[0].kind == Kind::kVariable ? &children[0].name : nullptr;
}

bool Node::mentions(std::string_view variable) const {
  if (!is_opaque()) return false;
  const auto is_letter = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  for (size_t at = name.find(variable); at != std::string::npos; at = name.find(variable, at + 1)) {
    const bool starts = at == 0 || (!is_letter(name[at - 1]) && name[at - 1] != '.');
    if (starts && !is_letter(name[at + variable.size()])) return true;
  }
  return false;
}

bool Case::has_opaque_nodes() const {
  bool found = false;
  walk_all(*this, [&found](const Node& node) { found |= node.is_opaque(); });
  return found;
}

bool Case::is_program() const {
  return preamble.empty() && !is_measured() && std::ranges::all_of(body, is_graph_statement) &&
         std::ranges::all_of(
             calls, [](const Call& call) { return std::ranges::all_of(call, is_graph_value); });
}

int Case::statement_count() const {
  if (is_catalogued) return std::max(static_cast<int>(body.size()) - 1, 1);
  int count = 0;
  if (is_python()) {
    walk_code(*this, [&count](const Node& node) { count += node.is_operation_of_grammar(); });
    return std::max(count, 1);
  }
  walk_code(*this, [&count](const Node& node) {
    switch (node.kind) {
      case Kind::kCall:
        // A method call was counted as its attribute.
        count += node.children[0].kind != Kind::kAttribute;
        break;
      case Kind::kOpaque:
      case Kind::kOpaqueStatement:
        // The others are constants, imports and settings.
        count += !node.children.empty();
        break;
      case Kind::kApply:
      case Kind::kItem:
      case Kind::kAttribute:
      case Kind::kConditional:
      case Kind::kNot:
      case Kind::kComprehension:
      case Kind::kUpdate:
      case Kind::kIf:
      case Kind::kFor:
      case Kind::kTry:
        ++count;
        break;
      default:
        break;
    }
  });
  return count;
}

bool Case::uses_variable(std::string_view name) const {
  const auto is_user = [name](const Node& statement) { return uses(statement, name); };
  return std::ranges::any_of(body, is_user) || std::ranges::any_of(preamble, is_user);
}

std::string Case::fresh_name(std::string_view prefix) const {
  for (int number = 0;; ++number) {
    std::string name = std::string(prefix) + std::to_string(number);
    if (std::ranges::find(parameters, name) == parameters.end() && !uses_variable(name))
      return name;
  }
}

}  // namespace tensorsift
