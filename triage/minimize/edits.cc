#include "triage/minimize/edits.h"

#include <algorithm>

namespace tensorsift {
namespace {

using Kind = Node::Kind;

bool is_data(const Value& value) {
  if (value.collection && value.kind <= Value::Kind::kObject)
    return std::ranges::all_of(value.items(), is_data);
  return value.is_none() || value.array || value.kind == Value::Kind::kDType;
}

int count_mentions(const Node& root, const std::string& name) {
  int count = 0;
  walk(root, [&](const Node& node) { count += node.kind == Kind::kVariable && node.name == name; });
  return count;
}

bool is_read(const Case& test_case, const std::string& name) {
  int reads = 0;
  walk_code(test_case, [&](const Node& node) {
    reads += (node.kind == Kind::kVariable && node.name == name) || node.mentions(name);
    reads -= node.assigned_name() != nullptr && *node.assigned_name() == name;
  });
  // An opaque argument may read a global.
  for (const Call& call : test_case.calls) {
    for (const Node& argument : call)
      reads += argument.is_opaque() && count_mentions(argument, name) > 0;
  }
  return reads > 0;
}

}  // namespace

std::vector<Node*> code_nodes(Case& test_case) {
  std::vector<Node*> nodes;
  walk_code(test_case, [&nodes](Node& node) { nodes.push_back(&node); });
  return nodes;
}

std::vector<Node>& main_block(Case& test_case) {
  std::vector<Node>* block = &test_case.body;
  while (block->size() == 1 && block->front().kind == Kind::kOpaqueStatement &&
         block->front().name.starts_with("with "))
    block = &block->front().children.back().children;
  return *block;
}

void edit_arguments(Case& test_case, const std::function<Value(const Value&)>& edit) {
  for (Call& call : test_case.calls) {
    for (Node& argument : call) {
      // The operand of a view comes first; what follows are axes and positions.
      Node* base = &argument;
      while (!base->children.empty()) base = base->children.data();
      base->value = map_arrays(base->value, edit);
    }
  }
}

bool edit_argument(Case& test_case, int position, const std::function<Value(const Value&)>& edit) {
  int seen = 0;
  edit_arguments(test_case,
                 [&](const Value& value) { return seen++ == position ? edit(value) : value; });
  return position < seen;
}

Node with_variables(Node root, const std::map<std::string, Node>& substitutes) {
  std::vector<Node*> uses;
  walk(root, [&](Node& node) {
    if (node.kind == Kind::kVariable && substitutes.contains(node.name)) uses.push_back(&node);
  });
  for (Node* use : uses) *use = substitutes.at(use->name);
  return root;
}

std::map<const Node*, Value> first_values(const Case& test_case, const Dialect& dialect) {
  std::map<const Node*, Value> values;
  const auto note = [&values](int, const Node& node, const Value& value) {
    values.try_emplace(&node, value);
  };
  evaluate(test_case, dialect, {.on_value = note});
  return values;
}

std::optional<Node> literal_for(const Value& value) {
  if (!is_data(value)) return std::nullopt;
  const bool is_tracked =
      value.is_tensor() && value.array->size() > 0 && (*value.array)[0].real.tape_node >= 0;
  const Value concrete = representative(value);
  if (concrete.is_tensor()) concrete.array->requires_grad = is_tracked;
  return Node::literal(concrete);
}

Node add_parameter(Case& test_case, const Value& argument) {
  test_case.parameters.push_back(test_case.fresh_name("x"));
  for (Call& call : test_case.calls) call.push_back(Node::literal(argument));
  return Node::variable(test_case.parameters.back());
}

Node item_call(const Node& tensor) {
  return Node::of(Kind::kCall, {{Kind::kAttribute, "item", {tensor}}});
}

Case without_unused_parameters(Case test_case) {
  for (size_t i = test_case.parameters.size(); i-- > 0;) {
    const std::string& name = test_case.parameters[i];
    const auto is_fed = [&](const Call& call) {
      return std::ranges::any_of(
          call, [&](const Node& argument) { return count_mentions(argument, name) > 0; });
    };
    if (test_case.uses_variable(name) || std::ranges::any_of(test_case.calls, is_fed)) continue;
    test_case.parameters.erase(test_case.parameters.begin() + i);
    for (Call& call : test_case.calls) call.erase(call.begin() + i);
  }
  return test_case;
}

Case without_dead_code(Case test_case) {
  for (std::vector<Node>* statements : {&main_block(test_case), &test_case.preamble}) {
    for (size_t i = statements->size(); i-- > 0;) {
      const Node& statement = (*statements)[i];
      const std::string* name = statement.kind == Kind::kDef || statement.kind == Kind::kGlobal
                                    ? &statement.name
                                    : statement.assigned_name();
      if (name != nullptr && !is_read(test_case, *name)) statements->erase(statements->begin() + i);
    }
  }
  return without_unused_parameters(std::move(test_case));
}

std::optional<Case> with_reference_values(const Case& test_case,
                                          std::span<const Node* const> expressions,
                                          const Oracle& oracle) {
  std::map<std::pair<const Node*, int>, Node> arguments;
  const auto on_value = [&](int call, const Node& node, const Value& value) {
    if (std::ranges::count(expressions, &node) == 0 || arguments.contains({&node, call})) return;
    if (std::optional<Node> literal = literal_for(value))
      arguments.emplace(std::pair(&node, call), *std::move(literal));
  };
  if (!oracle.expect(test_case, {.on_value = on_value})) return std::nullopt;

  std::vector<const Node*> originals;
  walk_code(test_case, [&originals](const Node& node) { originals.push_back(&node); });
  Case result = test_case;
  const std::vector<Node*> copies = code_nodes(result);
  // From the end, so that a node is replaced before any that holds it.
  for (size_t i = copies.size(); i-- > 0;) {
    if (std::ranges::count(expressions, originals[i]) == 0) continue;
    for (int call = 0; call < result.calls.size(); ++call) {
      const auto argument = arguments.find({originals[i], call});
      if (argument == arguments.end()) return std::nullopt;
      result.calls[call].push_back(argument->second);
    }
    result.parameters.push_back(result.fresh_name("x"));
    *copies[i] = Node::variable(result.parameters.back());
  }
  return without_unused_parameters(std::move(result));
}

Case statement_alone(const Case& test_case, int index, const Scope& variables) {
  const Node& statement = test_case.body[index];
  Case result{.preamble = test_case.preamble,
              .body = {statement},
              .calls = {{}},
              .dynamic = test_case.dynamic};
  for (const auto& [name, value] : variables.variables) {
    std::optional<Node> literal =
        count_mentions(statement, name) > 0 ? literal_for(value) : std::nullopt;
    if (!literal) continue;
    result.parameters.push_back(name);
    result.calls[0].push_back(*std::move(literal));
  }
  // What it assigns, also in a branch or a loop; or else something that it may have written to.
  std::string returned = result.parameters.empty() ? "" : result.parameters[0];
  walk(statement, [&returned](const Node& node) {
    if (node.assigned_name() != nullptr) returned = *node.assigned_name();
  });
  if (!returned.empty()) result.body.push_back(Node::of(Kind::kReturn, {Node::variable(returned)}));
  return without_dead_code(std::move(result));
}

Case with_tidy_names(Case test_case, const std::string& suffix) {
  constexpr std::array kParameterNames = {"x", "y", "z", "w"};
  std::map<std::string, std::string> names;
  const auto assign = [&](const std::string& name, const std::string& tidy) {
    names.try_emplace(name, tidy + suffix);
  };
  for (size_t i = 0; i < test_case.parameters.size(); ++i) {
    assign(test_case.parameters[i],
           i < kParameterNames.size() ? kParameterNames[i] : "x" + std::to_string(i));
  }
  const size_t parameters = names.size();
  walk_code(test_case, [&](const Node& node) {
    const std::string number = std::to_string(names.size() - parameters);
    if (node.assigned_name() != nullptr) assign(*node.assigned_name(), "v" + number);
    if (node.kind == Kind::kFor || node.kind == Kind::kComprehension)
      assign(node.name, "i" + number);
    if (node.kind == Kind::kDef) assign(node.name, "g" + number);
    const bool binds_several = node.kind == Kind::kDef || (node.kind == Kind::kAssign &&
                                                           node.children[0].kind == Kind::kTuple);
    for (size_t i = 0; binds_several && i < node.children[0].children.size(); ++i) {
      assign(node.children[0].children[i].name, "a" + std::to_string(names.size() - parameters));
    }
  });
  const auto rename = [&names](Node& node) {
    const bool names_a_variable = node.kind != Kind::kApply && node.kind != Kind::kUpdate &&
                                  node.kind != Kind::kAttribute && node.kind != Kind::kTry;
    if (names_a_variable && names.contains(node.name)) node.name = names[node.name];
  };
  walk_code(test_case, rename);
  for (std::string& parameter : test_case.parameters) parameter = names[parameter];
  for (Call& call : test_case.calls) {
    for (Node& argument : call) walk(argument, rename);
  }
  return test_case;
}

}  // namespace tensorsift
