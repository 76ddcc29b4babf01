#include "grammar/observations.h"

#include <absl/strings/numbers.h>

#include <algorithm>

namespace tensorsift {
namespace {

constexpr const char* kParameter = "x";

Node typed_variable(std::string name, const std::string& type) {
  Node variable = Node::variable(std::move(name));
  variable.construct = std::make_shared<Construct>(Construct{type});
  return variable;
}

bool reads_any(const Node& statement, const std::set<std::string>& names) {
  bool reads = false;
  walk(observed(statement), [&](const Node& node) {
    reads |= node.kind == Node::Kind::kVariable && names.contains(node.name);
  });
  return reads;
}

}  // namespace

Case empty_python_case() {
  const Array x = Array::zeros(DType::kFloat32, {3});
  for (int i = 0; i < 3; ++i) x[i].real = Interval::exactly(i + 1);
  return {.parameters = {kParameter}, .calls = {{Node::literal(Value::of(x))}}};
}

Node tensor_parameter() { return typed_variable(kParameter, "tensor"); }

Node add_observation(Case& test_case, Node value) {
  int last = 0;
  for (const Node& statement : test_case.body) {
    int number = 0;
    if (absl::SimpleAtoi(statement.assigned_name()->substr(1), &number))
      last = std::max(last, number);
  }
  test_case.body.push_back(Node::assign("v" + std::to_string(last + 1), std::move(value)));
  return variable_for(test_case.body.back());
}

Node variable_for(const Node& statement) {
  return typed_variable(*statement.assigned_name(), observed(statement).construct->type);
}

bool is_pure(const Case& test_case) {
  return std::ranges::all_of(test_case.body, [](const Node& statement) {
    return observed(statement).construct->type == kDigestType;
  });
}

bool is_handler(const Node& node) { return node.construct->label.starts_with(kHandlerType); }

Node with_handler(Node node, const Grammar& grammar, bool keeps_the_error) {
  const Production handler{grammar.giving(kHandlerType)[keeps_the_error].form,
                           node.construct->type};
  return handler.with({std::move(node)});
}

Case with_last_observation(Case test_case, Node value) {
  const bool has_a_digest = is_pure(test_case);
  Node& root = observed(test_case.body.back());
  (has_a_digest || is_handler(root) ? root.children[0] : root) = std::move(value);
  return test_case;
}

std::set<std::string> labels_in(const Node& root) {
  std::set<std::string> labels;
  walk(root, [&labels](const Node& node) {
    if (node.is_operation_of_grammar()) labels.insert(node.construct->label);
  });
  return labels;
}

bool is_plain_throughout(const Node& root) {
  return root.is_opaque() && root.construct->role == Construct::Role::kPlain &&
         std::ranges::all_of(root.children, is_plain_throughout);
}

std::vector<Positions> independent_parts(const Case& test_case) {
  std::vector<std::pair<Positions, std::set<std::string>>> parts;
  for (size_t i = 0; i < test_case.body.size(); ++i) {
    Positions positions = {i};
    std::set<std::string> names = {*test_case.body[i].assigned_name()};
    for (size_t k = parts.size(); k-- > 0;) {
      if (!reads_any(test_case.body[i], parts[k].second)) continue;
      positions.merge(parts[k].first);
      names.merge(parts[k].second);
      parts.erase(parts.begin() + k);
    }
    parts.emplace_back(std::move(positions), std::move(names));
  }
  std::vector<Positions> all;
  all.reserve(parts.size());
  for (auto& [positions, names] : parts) all.push_back(std::move(positions));
  return all;
}

Case with_only(Case test_case, const Positions& kept) {
  std::vector<Node> body;
  for (const size_t position : kept) body.push_back(std::move(test_case.body[position]));
  test_case.body = std::move(body);
  return test_case;
}

Case without_statements(Case test_case, const Positions& dropped) {
  std::set<std::string> lost;
  Positions kept;
  for (size_t i = 0; i < test_case.body.size(); ++i) {
    if (dropped.contains(i) || reads_any(test_case.body[i], lost)) {
      lost.insert(*test_case.body[i].assigned_name());
    } else {
      kept.insert(i);
    }
  }
  return with_only(std::move(test_case), kept);
}

}  // namespace tensorsift
