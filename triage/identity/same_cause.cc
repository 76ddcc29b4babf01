#include "triage/identity/same_cause.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

#include "reference/language/case_json.h"
#include "triage/identity/signature.h"
#include "triage/identity/structure.h"
#include "triage/minimize/cost.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

std::vector<Node*> applications_in(Case& test_case) {
  std::vector<Node*> nodes = code_nodes(test_case);
  std::erase_if(nodes, [](const Node* node) { return node->kind != Node::Kind::kApply; });
  return nodes;
}

// `host` with the operators of `donor`, if they pair up within their families and some differ.
std::optional<Case> with_operators_of(Case host, Case donor, bool keeps_settings) {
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
      if (!is_plain(other.parameters[j].role) ||
          (keeps_settings && other.parameters[j].name == row.parameters[j].name))
        replacement.children[j] = std::move(own[i]->children[j]);
    }
    *own[i] = std::move(replacement);
    changed = true;
  }
  return changed ? std::optional(std::move(host)) : std::nullopt;
}

// A wrong value may be seen in a result, in an argument or in a gradient.
bool is_wrong_value(DivergenceKind kind) {
  return kind == DivergenceKind::kValue || kind == DivergenceKind::kMutation ||
         kind == DivergenceKind::kGradient;
}

// What a minimized case needs in order to fail.
struct Needs {
  Pattern uses;
  Pattern structure;
  std::set<std::string> operators;
  DivergenceKind kind;
  bool writes;
  std::set<Category> numpy_operands;

  Needs(const FailingCase& failing, const Dialect& dialect) : kind(failing.kind) {
    const Evaluation evaluation = evaluate(failing.test_case, dialect);
    uses = coarse(pattern_of(evaluation));
    if (failing.is_compiled) structure = structure_of(failing.test_case, evaluation);
    for (const Application& use : evaluation.applications) {
      // An attribute is one thing, whether it is read or called.
      operators.insert(use.name.substr(0, use.name.find("()")));
      for (const auto& [container, dtype] : use.operands) {
        if (container == Container::kNdarray || container == Container::kNumpyScalar)
          numpy_operands.insert(category_of(dtype));
      }
    }
    writes = evaluation.used.has(Feature::kMutation);
  }

  // Whether `larger` is this case again, alone or with code that consumes its wrong result.
  bool explains(const Needs& larger) const {
    if (uses == larger.uses && structure == larger.structure) return true;
    // Categories of dtype matter little to a rarer operator's type or shape.
    if (is_structural(kind) && numpy_operands.empty() && !are_any_operators() &&
        std::ranges::includes(larger.operators, operators))
      return true;
    // An in-place form runs the operator itself, and then writes.
    Pattern run = larger.uses;
    for (const std::string& use : larger.uses) run.insert(absl::StrReplaceAll(use, {{"_(", "("}}));
    return !uses.empty() && (kind == larger.kind || is_structural(kind)) &&
           std::ranges::includes(run, uses) && std::ranges::includes(larger.structure, structure);
  }

  bool are_views() const {
    return std::ranges::all_of(operators, [](const std::string& name) {
      const Operator* row = find_operator(name);
      return name == "[]" || (row != nullptr && row->aliasing == Aliasing::kView);
    });
  }

  // Minimizing made every operator plain, so only their interplay is at fault.
  bool are_any_operators() const {
    return std::ranges::all_of(operators, [](const std::string& name) {
      return name == "[]" || name == "[]=" || std::ranges::count(kPlainOperators, name) > 0;
    });
  }

  bool is_about_a_write() const {
    return writes && (kind == DivergenceKind::kAlias || kind == DivergenceKind::kGradient ||
                      (are_any_operators() && uses.size() > 1));
  }

  bool only_move_data() const {
    return std::ranges::all_of(operators, [](const std::string& name) {
      return find_operator(name) != nullptr && find_operator(name)->family == "layout";
    });
  }
};

}  // namespace

bool have_same_cause(const FailingCase& a, const FailingCase& b, const Dialect& dialect,
                     const Check& check) {
  if (raise_in_different_places(a.origin, b.origin)) return false;
  // Many messages begin with the name of the operator.
  const auto complaint = [](const std::string& error) {
    return error.substr(std::min(error.find(' '), error.size()));
  };
  if (!a.error.empty() && (a.error == b.error || (!complaint(a.error).empty() &&
                                                  complaint(a.error) == complaint(b.error))))
    return true;
  const Needs first(a, dialect);
  const Needs second(b, dialect);
  if (first.explains(second) || second.explains(first)) return true;
  // Where Python's structure is at fault, the operators only make it visible.
  const size_t shared = std::ranges::count_if(
      first.structure, [&](const std::string& part) { return second.structure.contains(part); });
  if (a.origin == b.origin && shared > 0 &&
      shared >= std::min({size_t{2}, first.structure.size(), second.structure.size()}))
    return true;
  if (first.is_about_a_write() && second.is_about_a_write() &&
      (a.kind == DivergenceKind::kGradient) == (b.kind == DivergenceKind::kGradient))
    return true;
  if (a.kind != b.kind && !(is_wrong_value(a.kind) && is_wrong_value(b.kind))) return false;
  if (a.is_in_pass) return true;
  if (a.kind == DivergenceKind::kAlias && a.is_compiled && first.are_views() && second.are_views())
    return true;
  // Each dtype has its own kernel, but they share the checks, the promotion and the dispatch.
  const bool is_in_a_kernel =
      is_wrong_value(a.kind) &&
      (a.kind != DivergenceKind::kMutation || b.kind != DivergenceKind::kMutation) &&
      !first.only_move_data();
  // Each category of NumPy scalar is unpacked to its dtype by code of its own.
  const bool has_like_operands =
      a.kind == DivergenceKind::kDType
          ? first.numpy_operands == second.numpy_operands
          : first.numpy_operands.empty() == second.numpy_operands.empty();
  if (!is_in_a_kernel && first.operators == second.operators && has_like_operands) return true;
  // Like operators that each fail on the other's operands, as `sinh` and `cosh` do.
  const auto fails = [&](const FailingCase& host, const FailingCase& donor) {
    std::set<std::string> tried;
    return std::ranges::any_of(std::array{true, false}, [&](bool keeps_settings) {
      const auto hybrid = with_operators_of(host.test_case, donor.test_case, keeps_settings);
      if (!hybrid || !tried.insert(serialize(*hybrid)).second) return false;
      std::optional<Evaluation> expected = try_evaluate(*hybrid, dialect);
      return expected && check(*hybrid, *std::move(expected)).failed();
    });
  };
  return fails(a, b) && fails(b, a);
}

}  // namespace tensorsift
