#include "triage/identity/repeats.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "triage/confirm/check.h"
#include "triage/identity/structure.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

// Those operators of a case whose removal would show that its failure is `finding` again.
Pattern suspects_of(const Finding& finding, const Pattern& present, const Divergence& divergence) {
  const bool is_same_kind = finding.kind == divergence.kind;
  Pattern suspects;
  for (const Pattern& pattern : finding.patterns) {
    if ((is_same_kind || is_structural(finding.kind)) && finding.kind != DivergenceKind::kRaises &&
        std::ranges::includes(present, pattern)) {
      suspects.insert(pattern.begin(), pattern.end());
    }
    // One cause raises many messages from one place, depending on what consumes its result.
    if (is_same_kind && finding.kind == DivergenceKind::kRaises &&
        absl::EndsWith(finding.signature, divergence.error.where)) {
      std::ranges::copy_if(pattern, std::inserter(suspects, suspects.end()),
                           [](const std::string& key) { return key[0] == '.'; });
    }
  }
  return suspects;
}

}  // namespace

const Finding* obvious_repeat(const CampaignStore& store, const Target& target,
                              const Failure& failure, const Pattern& pattern, bool stage_is_first) {
  const std::string error = normalized_error(failure.divergence);
  for (const Finding& finding : store.findings()) {
    if (!finding.still_fails() || finding.kind != failure.divergence.kind) continue;
    // A job runs few stages, so what it saw may stem from an ancestor's known fault.
    bool is_in_line = finding.stage == target.full_name(failure.stage);
    for (std::string name = failure.stage; !stage_is_first && !name.empty();
         name = target.stage(name).parent) {
      is_in_line |= finding.stage == target.full_name(name);
    }
    const bool matches = (!error.empty() && absl::EndsWith(finding.signature, "| " + error)) ||
                         (finding.patterns.contains(pattern) &&
                          absl::EndsWith(finding.signature, failure.divergence.error.where));
    if (is_in_line && matches) return &finding;
  }
  return nullptr;
}

const Finding* explained_by(const CampaignStore& store, Target& target, const Case& test_case,
                            const Evaluation& evaluation, const Failure& failure) {
  Pattern present = pattern_of(evaluation);
  present.merge(structure_of(test_case, evaluation));
  for (const Finding& finding : store.findings()) {
    if (!finding.still_fails() || finding.stage != target.full_name(failure.stage)) continue;
    const Pattern suspects = suspects_of(finding, present, failure.divergence);
    std::vector<const Node*> matched;
    for (const Application& use : evaluation.applications) {
      if (suspects.contains(use.key())) matched.push_back(use.node);
    }
    const auto patched = matched.empty()
                             ? std::nullopt
                             : with_reference_values(test_case, matched, target.dialect());
    std::optional<Evaluation> expected =
        patched ? try_evaluate(*patched, target.dialect()) : std::nullopt;
    if (expected &&
        check_on(target, target.stage(failure.stage))(*patched, *std::move(expected)).passed())
      return &finding;
  }
  return nullptr;
}

}  // namespace tensorsift
