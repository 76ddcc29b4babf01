// Passes that remove calls, statements and expressions.
#include <algorithm>

#include "triage/minimize/passes/passes.h"
#include "triage/minimize/unwrapping.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

Case with_calls(Case test_case, std::initializer_list<int> kept) {
  std::vector<Call> calls;
  for (int index : kept) calls.push_back(test_case.calls[index]);
  test_case.calls = std::move(calls);
  return test_case;
}

// The body, the preamble, and every block inside them.
std::vector<std::vector<Node>*> statement_lists(Case& test_case) {
  std::vector<std::vector<Node>*> lists = {&test_case.body, &test_case.preamble};
  walk_code(test_case, [&lists](Node& node) {
    if (node.kind == Kind::kBlock) lists.push_back(&node.children);
  });
  return lists;
}

bool is_operation(const Node& node) {
  return node.is_expression() && node.kind != Kind::kLiteral && node.kind != Kind::kVariable &&
         node.kind != Kind::kTuple && node.kind != Kind::kSlice &&
         !(node.is_opaque() && node.children.empty());
}

// What a statement assigns or appends, or null.
const Node* stored_value(const Node& statement) {
  if (statement.kind == Kind::kAssign) return &statement.children[1];
  const bool is_call =
      statement.kind == Kind::kEvaluate && statement.children[0].kind == Kind::kCall;
  return is_call && statement.children[0].children.size() == 2 ? &statement.children[0].children[1]
                                                               : nullptr;
}

Case with_substitute(Case test_case, const std::string& name, const Node& substitute) {
  for (std::vector<Node>* statements : {&test_case.preamble, &test_case.body}) {
    for (Node& statement : *statements) statement = with_variables(statement, {{name, substitute}});
  }
  return without_unused_parameters(std::move(test_case));
}

bool is_assigned(const Case& test_case, const std::string& name) {
  bool assigned = false;
  walk_code(test_case, [&](const Node& node) {
    assigned |= node.stored_name() != nullptr && *node.stored_name() == name;
  });
  return assigned;
}

}  // namespace

void drop_calls(Minimizer& minimizer) {
  const int failing = minimizer.divergence().call;
  if (minimizer.attempt(with_calls(minimizer.best(), {failing}))) return;
  // A crash does not say which call it came from.
  if (minimizer.divergence().kind == DivergenceKind::kCrash) {
    for (int call = 1; call < minimizer.best().calls.size(); ++call) {
      if (minimizer.attempt(with_calls(minimizer.best(), {call}))) return;
    }
  }
  if (failing > 0 && minimizer.attempt(with_calls(minimizer.best(), {failing - 1, failing})))
    return;
  for (size_t call = minimizer.best().calls.size(); call-- > 0;) {
    Case candidate = minimizer.best();
    candidate.calls.erase(candidate.calls.begin() + call);
    minimizer.attempt(std::move(candidate));
  }
}

void drop_results(Minimizer& minimizer) {
  const Case before = minimizer.best();
  if (before.body.empty() || before.body.back().kind != Kind::kReturn) return;
  const auto attempt_returning = [&](const Node& result) {
    Case candidate = before;
    candidate.body.back().children[0] = result;
    return attempt_tidy(minimizer, candidate);
  };
  const Node& result = before.body.back().children[0];
  if (result.kind == Kind::kTuple) {
    const nlohmann::json path =
        minimizer.divergence().details.value("path", nlohmann::json::array());
    const bool is_named =
        path.size() > 1 && path[0] == "result" && path[1] < result.children.size();
    if (is_named && attempt_returning(result.children[path[1].get<size_t>()])) return;
    if (std::ranges::any_of(result.children, attempt_returning)) return;
    for (size_t i = 0; i < result.children.size(); ++i) {
      Node fewer = result;
      fewer.children.erase(fewer.children.begin() + i);
      if (attempt_returning(fewer)) return;
    }
  }
  // An earlier value may be wrong already.
  std::vector<std::string> names;
  for (const Node& statement : before.body) {
    if (statement.assigned_name() != nullptr) names.push_back(*statement.assigned_name());
  }
  // If the fault is in a write or an error, any result will do.
  if (!before.parameters.empty()) names.push_back(before.parameters[0]);
  for (const std::string& name : names) {
    Case candidate = before;
    candidate.body.back().children[0] = Node::variable(name);
    if (minimizer.attempt(without_dead_code(candidate))) return;
  }
  // So may one that is only stored somewhere.
  for (size_t i = 0; is_in_a_side_effect(minimizer.divergence()) && i < before.body.size(); ++i) {
    const Node* stored = stored_value(before.body[i]);
    if (stored == nullptr || !is_operation(*stored)) continue;
    Case candidate = before;
    candidate.body.resize(i);
    candidate.body.push_back(Node::of(Kind::kReturn, {*stored}));
    if (attempt_tidy(minimizer, candidate)) return;
  }
}

void isolate_statement(Minimizer& minimizer) {
  const Case& best = minimizer.best();
  if (best.body.size() <= 2 || best.calls.size() > 1) return;
  std::vector<Case> candidates;
  const auto isolate = [&](int, int statement, const Scope& frame) {
    if (statement > 0 && best.body[statement].kind != Kind::kReturn) {
      candidates.push_back(statement_alone(best, statement, frame));
    }
  };
  evaluate(best, minimizer.dialect(), {.before_statement = isolate});
  for (auto candidate = candidates.rbegin(); candidate != candidates.rend(); ++candidate) {
    if (minimizer.attempt(*candidate)) return;
  }
}

void drop_statements(Minimizer& minimizer) {
  minimizer.attempt(without_dead_code(minimizer.best()));
  minimizer.attempt(without_unused_parameters(minimizer.best()));
  for (size_t list = 0;; ++list) {
    Case before = minimizer.best();
    if (list >= statement_lists(before).size()) return;
    const std::vector<Node> statements = *statement_lists(before)[list];
    for (size_t i = statements.size(); i-- > 0;) {
      std::vector<std::vector<Node>> options = unwrapped_statement(before, statements[i]);
      // Without a result, a wrong value could show only as a wrong write.
      if (statements[i].kind != Kind::kReturn) options.insert(options.begin(), std::vector<Node>{});
      const bool shrank = std::ranges::any_of(options, [&](const std::vector<Node>& replacement) {
        Case candidate = before;
        std::vector<Node>& edited = *statement_lists(candidate)[list];
        edited.insert(edited.erase(edited.begin() + i), replacement.begin(), replacement.end());
        return attempt_tidy(minimizer, candidate);
      });
      if (shrank) return drop_statements(minimizer);
    }
  }
}

void replace_expressions(Minimizer& minimizer) {
  for_each_code_node(minimizer, [&](size_t index, const Node& node) {
    if (!is_operation(node)) return;
    // With the last operation gone, nothing could be wrong.
    if (minimizer.best().statement_count() > 1 || node.kind == Kind::kList) {
      Case before = minimizer.best();
      const std::array<const Node*, 1> replaced = {code_nodes(before)[index]};
      const auto hoisted = with_reference_values(before, replaced, minimizer.oracle());
      if (hoisted && attempt_tidy(minimizer, *hoisted)) return;
      // Compilers treat a constant and an argument differently, and some take only tensors.
      if (hoisted && !hoisted->parameters.empty() && hoisted->calls[0].back().value.is_scalar() &&
          attempt_tidy(minimizer, with_node(before, index, hoisted->calls[0].back()))) {
        return;
      }
    }
    std::vector<Node> options = unwrapped_expression(minimizer.best(), node);
    // Not for a wrong result: a wrong item is another bug than a wrong branch.
    const Divergence& failure = minimizer.divergence();
    if (node.kind == Kind::kConditional &&
        (failure.is_crash_or_hang() || is_about_an_error(failure.kind)))
      options.push_back(item_call(node.children[0]));
    for (const Node& option : options) {
      if (attempt_tidy(minimizer, with_node(minimizer.best(), index, option))) return;
    }
  });
}

void inline_constants(Minimizer& minimizer) {
  const Case before = minimizer.best();
  for (const auto list : {&Case::body, &Case::preamble}) {
    for (size_t i = 0; i < (before.*list).size(); ++i) {
      const Node& statement = (before.*list)[i];
      const std::string* name = statement.assigned_name();
      if (name == nullptr || (statement.children[1].kind != Kind::kVariable &&
                              !statement.children[1].value.is_scalar()))
        continue;
      Case rest = before;
      (rest.*list).erase((rest.*list).begin() + i);
      if (!is_assigned(rest, *name) &&
          minimizer.attempt(with_substitute(rest, *name, statement.children[1])))
        return inline_constants(minimizer);
    }
  }
  for (size_t i = 0; i < before.parameters.size(); ++i) {
    const Node& argument = before.calls[0][i];
    if (argument.value.is_scalar() && !is_assigned(before, before.parameters[i]) &&
        minimizer.attempt(with_substitute(before, before.parameters[i], argument)))
      return inline_constants(minimizer);
  }
}

void inline_temporaries(Minimizer& minimizer) {
  for (size_t i = minimizer.best().body.size(); i-- > 1;) {
    Case candidate = minimizer.best();
    const std::string* name =
        i < candidate.body.size() ? candidate.body[i - 1].assigned_name() : nullptr;
    if (name == nullptr) continue;
    std::vector<Node*> uses;
    walk(candidate.body[i], [&](Node& node) {
      if (node.kind == Kind::kVariable && node.name == *name) uses.push_back(&node);
    });
    if (uses.size() != 1) continue;
    *uses[0] = candidate.body[i - 1].children[1];
    candidate.body.erase(candidate.body.begin() + i - 1);
    minimizer.attempt(std::move(candidate));
  }
}

}  // namespace tensorsift
