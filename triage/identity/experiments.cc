#include "triage/identity/experiments.h"

#include <algorithm>

#include "reference/language/case_json.h"
#include "triage/identity/trait_removal.h"
#include "triage/minimize/minimizer.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {

Variants::Variants(const Experiment& failing, Failures failures)
    : failing_(failing),
      failures_(failures),
      must_raise_(!failing.oracle.measures() &&
                  evaluate(failing.test_case, failing.dialect).used.has(Feature::kErrors)) {}

bool Variants::is_valid(const Case& variant) const {
  const std::optional<Evaluation> expected = failing_.oracle.expect(variant);
  return expected && is_valid(variant, *expected);
}

bool Variants::is_valid(const Case& variant, const Evaluation& expected) const {
  if (!expected.evidence) return must_raise_ || !expected.used.has(Feature::kErrors);
  // What raises on eager shows nothing of its other observations.
  return !has_raised(expected.calls) ||
         (variant.is_catalogued && (failing_.divergence.kind == DivergenceKind::kMissingError ||
                                    failing_.divergence.is_crash_or_hang()));
}

std::optional<Case> Variants::without(const Condition& condition) const {
  for (Case& variant :
       without_condition(failing_.test_case, failing_.divergence, condition, failing_.dialect)) {
    if (is_valid(variant)) return std::move(variant);
  }
  return std::nullopt;
}

CheckResult Variants::of_the_same_failure(const CheckResult& result) const {
  const bool counts =
      !result.failed() || is_same_failure(result.divergence(), failing_.divergence) ||
      (failures_ == Failures::kAnyButLosses && !result.divergence().is_crash_or_hang());
  return counts ? result : CheckResult::unknown("it fails in another way");
}

CheckResult Variants::run(const Case& variant) const {
  return of_the_same_failure(run_check(variant, failing_.oracle, failing_.check));
}

CheckResult Variants::run_if_valid(const Case& variant) const {
  std::optional<Evaluation> expected = failing_.oracle.expect(variant);
  if (!expected || !is_valid(variant, *expected)) return CheckResult::unknown("it is not valid");
  return of_the_same_failure(failing_.check(variant, *std::move(expected)));
}

std::vector<CheckResult> Variants::run_packed(std::span<const Case> variants) const {
  std::vector<CheckResult> results = failing_.packed_check(variants);
  for (CheckResult& result : results) result = of_the_same_failure(result);
  return results;
}

Removal take_out(const Conditions& conditions, const Experiment& failing, bool is_minimized) {
  const Variants variants(failing);
  std::vector<Case> cases;
  // Values come last in the set and first here, as they need no new compilation.
  for (auto text = conditions.rbegin(); text != conditions.rend(); ++text) {
    if (is_about_the_failure(*text)) continue;
    auto variant = variants.without(Condition::parse(*text));
    if (!variant && !is_minimized) return {};
    if (variant) cases.push_back(*std::move(variant));
  }
  if (cases.empty() && !is_minimized) return {};
  // Generic values also cure a bug that needs an extreme one, which is another bug.
  if (conditions.contains(kParticularValues)) {
    const Case ordinary = without_extreme_values(failing.test_case);
    const bool has_changed = serialize(ordinary) != serialize(failing.test_case);
    if (has_changed && !variants.run_if_valid(ordinary).failed()) return {};
  }
  std::set<std::string> tried;
  Removal cure{Removal::Result::kCured};
  for (Case& variant : cases) {
    if (!tried.insert(serialize(variant)).second) continue;
    const CheckResult result = run_check(variant, failing.oracle, failing.check);
    if (result.failed() && is_same_failure(result.divergence(), failing.divergence))
      return {Removal::Result::kStillFails, std::move(variant), result.divergence()};
    if (result.is_unknown()) return {};
    // This failure is gone, and another has come to light.
    if (!cure.rest || result.failed()) cure.rest = std::move(variant);
    cure.rest_fails_otherwise |= result.failed();
  }
  return cure;
}

Removal take_out_any(const Conditions& conditions, const Experiment& failing) {
  for (const std::string& text : conditions) {
    Removal removal = take_out({text}, failing, false);
    if (removal.result == Removal::Result::kStillFails) return removal;
  }
  return {};
}

}  // namespace tensorsift
