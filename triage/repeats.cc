// The part of Triage that tells whether a failure is an earlier finding, and else gives it an id.
#include <algorithm>

#include "triage/identity/experiments.h"
#include "triage/identity/traits.h"
#include "triage/minimize/edits.h"
#include "triage/triage.h"

namespace tensorsift {
namespace {

// Where each swap costs a slow compilation or a new worker.
constexpr size_t kFewSwaps = 3;
constexpr size_t kManySwaps = 40;

// Without running anything: whether it has each operator that minimizing could not replace.
bool may_repeat(const Case& minimized, const Traits& traits) {
  bool has_all = true;
  walk_code(minimized, [&](const Node& node) {
    if (node.kind == Node::Kind::kApply && std::ranges::count(kPlainOperators, node.name) == 0)
      has_all &=
          traits.contains(Condition{kFamilyProperty, {find_operator(node.name)->family}}.text());
  });
  return has_all;
}

// Minimizing has always tried ones for the arguments. So where it left extreme values, and ones now
// fail too, a new bug has spread over the old.
std::optional<Hit> spread_beyond_extremes(Target& target, const Case& minimized,
                                          const Failure& failure) {
  if (extreme_values_of(minimized).empty()) return std::nullopt;
  Case plain = minimized;
  edit_arguments(plain, [](const Value& value) {
    return Value::of(filled(*value.array, {Interval::exactly(1)}));
  });
  std::optional<Evaluation> expected = try_evaluate(plain, target.dialect());
  if (!expected) return std::nullopt;
  const CheckResult result = check_for(target, failure)(plain, *std::move(expected));
  if (!result.failed() || !is_same_failure(result.divergence(), failure.divergence))
    return std::nullopt;
  return Hit{std::move(plain), Failure{failure.stage, result.divergence()}};
}

}  // namespace

Finding Triage::describe(const Case& test_case, const Failure& failure) {
  const Pattern pattern = pattern_of(test_case, target_.dialect());
  const std::string stage = target_.full_name(blamed_stage(target_, test_case, failure));
  const std::string signature = signature_of({stage, failure.divergence, failure.pass}, pattern);
  return {.id = id_of(signature),
          .signature = signature,
          .kind = failure.divergence.kind,
          .stage = stage,
          .hits = 0,
          .patterns = {pattern},
          .pass = failure.pass,
          .origin = failure.divergence.error.where};
}

Conditions Triage::conditions_of(const Case& minimized, const Failure& failure, bool is_steady) {
  const bool is_expensive =
      !is_steady || failure.divergence.is_crash_or_hang() || target_.stage(failure.stage).packs;
  const Check check = check_for(target_, failure, nullptr, !is_steady);
  return find_conditions({minimized, failure.divergence, target_.dialect(), check},
                         is_expensive ? kFewSwaps : kManySwaps, after_seconds(kSecondsPerHit));
}

// For a finding that was stored without them.
void Triage::derive_conditions(Finding finding, const Traits& traits_of_hit) {
  const Case stored = store_.stored_case(finding);
  if (!may_repeat(stored, traits_of_hit)) return;
  const std::optional<Failure> failure = first_failure(target_, stored);
  if (!failure || failure->divergence.kind != finding.kind) return;
  finding.conditions = conditions_of(stored, *failure, !finding.is_intermittent());
  if (spread_beyond_extremes(target_, stored, *failure))
    finding.conditions->merge(extreme_values_of(stored));
  store_.save(finding);
}

const Finding* Triage::repeated_by(Case& test_case, Failure& failure, bool is_minimized) {
  const Finding hit = describe(test_case, failure);
  const Check check = check_for(target_, failure);
  Traits traits = traits_of(test_case, failure.divergence, target_.dialect());
  for (size_t i = 0; i < store_.findings().size(); ++i) {
    const Finding& finding = store_.findings()[i];
    if (!finding.still_fails() || !fails_alike(finding, hit)) continue;
    if (!finding.conditions) derive_conditions(finding, traits);
    const Conditions needed = conditions_for(finding, hit);
    if (needed.empty() || !meets(traits, needed)) continue;
    Removal removal =
        take_out(needed, {test_case, failure.divergence, target_.dialect(), check}, is_minimized);
    if (removal.result == Removal::Result::kCured) return &finding;
    // What is left cannot be minimized into this finding.
    if (removal.result == Removal::Result::kStillFails && !is_minimized &&
        (!admits || admits(removal.rest, failure.stage))) {
      test_case = std::move(removal.rest);
      failure.divergence = std::move(removal.divergence);
      traits = traits_of(test_case, failure.divergence, target_.dialect());
    }
  }
  return nullptr;
}

Finding Triage::identify(Finding finding) {
  for (const Finding& earlier : store_.findings()) {
    const bool has_its_values =
        earlier.conditions || earlier.signature != finding.signature ||
        implies(*finding.conditions, extreme_values_of(store_.stored_case(earlier)));
    if ((has_its_values && is_same_finding(earlier, finding)) ||
        (earlier.still_fails() && covers(earlier, finding))) {
      Finding same = earlier;
      // Its reproducer is about to be replaced.
      if (!same.still_fails()) same.conditions = finding.conditions;
      return same;
    }
  }
  const std::string stem = finding.id;
  bool is_taken = store_.find(stem) != nullptr;
  for (const KnownEntry& entry : known_.entries) {
    if (!entry.id.starts_with(stem) || store_.find(entry.id) != nullptr) continue;
    // An entry with only a long id says no more than the id does.
    const bool says_enough = entry.id == stem || entry.conditions || entry.id == finding.long_id();
    if (says_enough && implies(*finding.conditions, entry.least_conditions())) {
      finding.id = entry.id;
      return finding;
    }
    is_taken |= entry.id == stem;
  }
  if (is_taken) finding.id = store_.free_long_id(finding);
  return finding;
}

// The search steers away from a finding's operators, so its own case must show that it has not
// got worse: that the error is no larger, and has not spread to values that were right.
void Triage::look_beside(const Finding& finding, const Case& test_case, const Failure& failure) {
  if (!finding.conditions) {
    if (const std::optional<Hit> hit = spread_beyond_extremes(target_, test_case, failure))
      process(*hit, after_seconds(kSecondsPerHit));
    return;
  }
  Conditions symptoms = *finding.conditions;
  std::erase_if(symptoms, std::not_fn(is_about_the_failure));
  if (!meets(traits_of(test_case, failure.divergence, target_.dialect()), symptoms)) {
    process({test_case, failure}, after_seconds(kSecondsPerHit));
    return;
  }
  Conditions values = *finding.conditions;
  std::erase_if(values, [](const std::string& text) { return !text.starts_with(kValueProperty); });
  if (values.empty() || finding.is_intermittent()) return;
  const Check check = check_for(target_, failure);
  const Removal removal =
      take_out(values, {test_case, failure.divergence, target_.dialect(), check}, true);
  if (removal.result == Removal::Result::kStillFails)
    process({removal.rest, Failure{failure.stage, removal.divergence}},
            after_seconds(kSecondsPerHit));
}

}  // namespace tensorsift
