#include "triage/confirm/check.h"

#include <deque>

#include "targets/packer.h"
#include "targets/trial.h"

namespace tensorsift {
namespace {

CheckResult result_of(const Trial& trial, const Stage& stage) {
  if (const std::optional<Failure>& failure = trial.failure()) {
    return failure->stage == stage.name ? CheckResult::fail(failure->divergence)
                                        : CheckResult::unknown(failure->stage + " fails first");
  }
  if (!stage.parent.empty() && !trial.suits(stage))
    return CheckResult::unknown(stage.name + " does not promise all that the case uses");
  if (trial.was_declined()) return CheckResult::unknown("the framework refuses the case");
  if (trial.suspicion()) return CheckResult::unknown(trial.suspicion()->second);
  if (trial.expected().is_inconclusive())
    return CheckResult::unknown("the reference cannot decide a call");
  return CheckResult::pass();
}

CheckResult run_alone(Target& target, const Stage& stage, const Case& test_case,
                      Evaluation expected) try {
  Trial trial(target, test_case, std::move(expected));
  trial.run(stage);
  return result_of(trial, stage);
} catch (const std::runtime_error& error) {
  // A reduction may break code that the reference does not reach.
  return CheckResult::unknown(error.what());
}

std::vector<CheckResult> run_checks(Target& target, const Stage& stage,
                                    std::span<const Case> cases) try {
  std::deque<Trial> trials;
  std::vector<Trial*> members;
  for (const Case& test_case : cases) {
    std::optional<Trial> begun = begin_trial(target, test_case);
    if (!begun) throw std::runtime_error("a member of the pack cannot run");
    Trial& trial = trials.emplace_back(*std::move(begun));
    if (!trial.refused_call()) members.push_back(&trial);
  }
  Packer().run(stage, members);
  std::vector<CheckResult> results;
  results.reserve(trials.size());
  for (const Trial& trial : trials) results.push_back(result_of(trial, stage));
  return results;
} catch (const std::runtime_error& error) {
  return {cases.size(), CheckResult::unknown(error.what())};
}

}  // namespace

CheckResult run_check(const Case& test_case, const Oracle& oracle, const Check& check) {
  std::optional<Evaluation> expected = oracle.expect(test_case);
  return expected ? check(test_case, *std::move(expected)) : CheckResult::unknown("it cannot run");
}

PackedCheck packed_check_on(Target& target, const Stage& stage) {
  return
      [&target, &stage](std::span<const Case> cases) { return run_checks(target, stage, cases); };
}

Check check_on(Target& target, const Stage& stage) {
  return [&target, &stage](const Case& test_case, Evaluation expected) {
    return run_alone(target, stage, test_case, std::move(expected));
  };
}

}  // namespace tensorsift
