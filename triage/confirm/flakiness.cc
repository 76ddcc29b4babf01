#include "triage/confirm/flakiness.h"

#include "triage/confirm/reproducer.h"

namespace tensorsift {
namespace {

// A failure that comes every other time passes for a steady one once in a few hundred findings.
constexpr int kRepetitions = 6;
// Such as where each costs a new worker, or a timeout.
constexpr int kFewRepetitions = 2;

// A bug that shows one time in ten is missed by so many runs once in twenty hits.
constexpr int kRunsToRecur = 30;
constexpr double kSecondsToRecur = 5;

constexpr int kAttempts = 10;
// Once it is clearly flaky, further attempts only refine the rate, and each may take a compilation.
constexpr int kFewestAttempts = 2;
constexpr double kSecondsToRefine = 6;
// A reproducer may be slow, or wait for a timeout each time.
constexpr double kSecondsToMeasure = 40;

}  // namespace

bool keeps_giving(bool outcome, bool few_runs_do, const std::function<bool()>& fails) {
  for (int i = 0; i < (outcome && few_runs_do ? kFewRepetitions : kRepetitions); ++i) {
    if (fails() != outcome) return false;
  }
  // A rare failure that passed for a steady one must not pass for a fixed one too.
  const Deadline deadline = after_seconds(kSecondsToRecur);
  for (int i = kRepetitions; !outcome && i < kRunsToRecur && Clock::now() < deadline; ++i) {
    if (fails()) return false;
  }
  return true;
}

std::optional<Failure> failure_in_some_run(Tester& tester, const Case& test_case) {
  const Deadline deadline = after_seconds(kSecondsToRecur);
  for (int run = 0; run < kRunsToRecur && (run < 2 || Clock::now() < deadline); ++run) {
    if (std::optional<Failure> failure = tester.first_failure(test_case)) return failure;
  }
  return std::nullopt;
}

Check retrying(Check check, Deadline deadline) {
  return [check = std::move(check), deadline](const Case& test_case, const Evaluation& expected) {
    CheckResult result = check(test_case, expected);
    for (int run = 1; run < kRunsToRecur && result.passed(); ++run) {
      if (Clock::now() > deadline) return CheckResult::unknown("time ran out");
      result = check(test_case, expected);
    }
    return result;
  };
}

bool may_still_fail(Target& target, const Path& reproducer, const Stage& stage) {
  if (rounds_of(reproducer) == Rounds::kOne) return false;
  return reproduces(target, reproducer, {stage.name}) ||
         reproduces(target, reproducer, {stage.name});
}

void measure_rate(Target& target, const Path& folder, const Stage& stage, bool seen_failing,
                  Finding& finding) {
  const Clock::time_point start = Clock::now();
  finding.attempts = finding.failures = 0;
  while (finding.attempts < kAttempts) {
    const bool is_clear =
        (seen_failing || finding.failures > 0) && finding.failures < finding.attempts;
    if (finding.attempts >= kFewestAttempts &&
        seconds_since(start) > (is_clear ? kSecondsToRefine : kSecondsToMeasure))
      break;
    finding.failures +=
        reproduces(target, folder / finding.reproducer(), {stage.name}, Rounds::kOne);
    ++finding.attempts;
  }
}

}  // namespace tensorsift
