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

}  // namespace

bool are_kin(const Specimen& a, const Specimen& b, const Dialect& dialect, const Check& check) {
  if (!a.origin.empty() && !b.origin.empty() && a.origin != b.origin) return false;
  const Pattern a_structure = structure_of(a.test_case);
  const Pattern b_structure = structure_of(b.test_case);
  const Pattern a_uses = coarse(pattern_of(evaluate(a.test_case, dialect)));
  const Pattern b_uses = coarse(pattern_of(evaluate(b.test_case, dialect)));
  // One defect shows as a wrong value here and as an error there.
  if (a_structure == b_structure && a_uses == b_uses) return true;
  // One rule of promotion or dispatch serves many dtypes, whereas each has its own kernel.
  if (a.kind == b.kind && (a.kind == "dtype" || a.kind == "type") &&
      without_categories(a_uses) == without_categories(b_uses))
    return true;
  // Where Python's structure is at fault, the operators only make it visible.
  if (!a_structure.empty() && !b_structure.empty() && a.origin == b.origin) {
    return std::ranges::includes(a_structure, b_structure) ||
           std::ranges::includes(b_structure, a_structure);
  }
  // Like operators that each fail on the other's operands, as `sinh` and `cosh` do.
  const auto fails = [&](const std::optional<Case>& hybrid) {
    std::optional<Evaluation> expected = hybrid ? try_evaluate(*hybrid, dialect) : std::nullopt;
    return expected && check(*hybrid, *std::move(expected));
  };
  return fails(with_operators_of(a.test_case, b.test_case)) &&
         fails(with_operators_of(b.test_case, a.test_case));
}

}  // namespace tensorsift
