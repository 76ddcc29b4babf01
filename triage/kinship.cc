#include "triage/kinship.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

#include "triage/edits.h"
#include "triage/signature.h"
#include "triage/structure.h"

namespace tensorsift {
namespace {

std::vector<Node*> applications_in(Case& test_case) {
  std::vector<Node*> nodes = code_nodes(test_case);
  std::erase_if(nodes, [](const Node* node) { return node->kind != Node::Kind::kApply; });
  return nodes;
}

Pattern without_categories(const Pattern& pattern) {
  Pattern merged;
  for (const std::string& key : pattern)
    merged.insert(absl::StrReplaceAll(key, {{":int", ""}, {":float", ""}, {":complex", ""}}));
  return merged;
}

// `host` with the operators of `donor`, if they pair up within their families and some differ.
std::optional<Case> with_operators_of(Case host, Case donor) {
  const std::vector<Node*> own = applications_in(host);
  const std::vector<Node*> others = applications_in(donor);
  if (own.size() != others.size()) return std::nullopt;
  bool changed = false;
  // From the end, so that a node is replaced before any that holds it.
  for (size_t i = own.size(); i-- > 0;) {
    if (own[i]->name == others[i]->name) continue;
    const Operator& row = *find_operator(own[i]->name);
    const Operator& other = *find_operator(others[i]->name);
    if (row.family != other.family) return std::nullopt;
    Node replacement = *others[i];
    for (size_t j = 0; j < std::min(row.parameters.size(), other.parameters.size()); ++j) {
      if (!is_plain(other.parameters[j].role) || other.parameters[j].name == row.parameters[j].name)
        replacement.children[j] = std::move(own[i]->children[j]);
    }
    *own[i] = std::move(replacement);
    changed = true;
  }
  return changed ? std::optional(std::move(host)) : std::nullopt;
}

// A wrong value may be seen in a result, in an argument or in a gradient.
bool is_wrong_value(const std::string& kind) {
  return kind == "value" || kind == "mutation" || kind == "gradient";
}

// What a minimized case needs in order to fail.
struct Needs {
  Pattern uses;
  Pattern structure;
  std::set<std::string> operators;
  std::string kind;
  bool writes;

  Needs(const Specimen& specimen, const Dialect& dialect) : kind(specimen.kind) {
    const Evaluation evaluation = evaluate(specimen.test_case, dialect);
    uses = coarse(pattern_of(evaluation));
    if (specimen.is_compiled) structure = structure_of(specimen.test_case, evaluation);
    for (const Application& use : evaluation.applications) operators.insert(use.name);
    writes = evaluation.used.has(Feature::kMutation);
  }

  // Whether `larger` is this case again, alone or with code that consumes its wrong result.
  bool explain(const Needs& larger) const {
    if (uses == larger.uses && structure == larger.structure) return true;
    return !uses.empty() && (kind == larger.kind || spreads(kind)) &&
           std::ranges::includes(larger.uses, uses) &&
           std::ranges::includes(larger.structure, structure);
  }

  // Minimizing made every operator plain, so only their interplay is at fault.
  bool are_any_operators() const {
    return std::ranges::all_of(operators, [](const std::string& name) {
      return name == "[]" || name == "[]=" || std::ranges::count(kPlainOperators, name) > 0;
    });
  }
};

}  // namespace

bool are_kin(const Specimen& a, const Specimen& b, const Dialect& dialect, const Check& check) {
  if (!a.origin.empty() && !b.origin.empty() && a.origin != b.origin) return false;
  if (!a.error.empty() && a.error == b.error) return true;
  const Needs first(a, dialect);
  const Needs second(b, dialect);
  if (first.explain(second) || second.explain(first)) return true;
  // Where Python's structure is at fault, the operators only make it visible.
  if (!first.structure.empty() && !second.structure.empty() && a.origin == b.origin &&
      (std::ranges::includes(first.structure, second.structure) ||
       std::ranges::includes(second.structure, first.structure)))
    return true;
  if (first.writes && second.writes && first.are_any_operators() && second.are_any_operators() &&
      first.uses.size() > 1 && second.uses.size() > 1)
    return true;
  if (a.kind != b.kind && !(is_wrong_value(a.kind) && is_wrong_value(b.kind))) return false;
  if (a.is_in_pass && first.writes == second.writes) return true;
  // Each dtype has its own kernel, but they share the checks, the promotion and the dispatch.
  if (!is_wrong_value(a.kind) &&
      (a.kind == "raises" ? first.operators == second.operators
                          : without_categories(first.uses) == without_categories(second.uses)))
    return true;
  // Like operators that each fail on the other's operands, as `sinh` and `cosh` do.
  const auto fails = [&](const std::optional<Case>& hybrid) {
    std::optional<Evaluation> expected = hybrid ? try_evaluate(*hybrid, dialect) : std::nullopt;
    return expected && check(*hybrid, *std::move(expected));
  };
  return fails(with_operators_of(a.test_case, b.test_case)) &&
         fails(with_operators_of(b.test_case, a.test_case));
}

}  // namespace tensorsift
