#include "triage/confirm/check.h"

#include "targets/trial.h"

namespace tensorsift {
namespace {

CheckResult run_check(Target& target, const Stage& stage, const Case& test_case,
                      Evaluation expected) try {
  Trial trial(target, test_case, std::move(expected));
  trial.run(stage);
  if (const std::optional<Failure>& failure = trial.failure()) {
    return failure->stage == stage.name ? CheckResult::fail(failure->divergence)
                                        : CheckResult::unknown(failure->stage + " fails first");
  }
  if (!stage.parent.empty() && !trial.suits(stage))
    return CheckResult::unknown(stage.name + " does not promise all that the case uses");
  if (trial.was_declined()) return CheckResult::unknown("the framework refuses the case");
  if (trial.expected().is_inconclusive())
    return CheckResult::unknown("the reference cannot decide a call");
  return CheckResult::pass();
} catch (const std::runtime_error& error) {
  // A reduction may break code that the reference does not reach.
  return CheckResult::unknown(error.what());
}

}  // namespace

Check check_on(Target& target, const Stage& stage) {
  return [&target, &stage](const Case& test_case, Evaluation expected) {
    return run_check(target, stage, test_case, std::move(expected));
  };
}

}  // namespace tensorsift
