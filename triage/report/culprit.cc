#include "triage/report/culprit.h"

#include <absl/strings/str_join.h>

namespace tensorsift {
namespace {

constexpr double kSecondsForBisection = 20;

}  // namespace

std::string bisect_applied(std::span<const std::string> applied, const RunWithout& run) {
  if (applied.empty() || run(applied).failed()) return "";
  size_t right = 0;
  size_t wrong = applied.size();
  while (wrong - right > 1) {
    const size_t middle = (right + wrong) / 2;
    (run(applied.subspan(middle)).failed() ? wrong : right) = middle;
  }
  return run(applied.subspan(right, 1)).passed() ? applied[right] : "";
}

std::string culprit_of(Target& target, const Reduced& reduced) try {
  Stage stage = target.stage(reduced.failure.stage);
  const Divergence& fact = reduced.failure.divergence;
  // Each such step would cost a worker.
  if (!stage.bisects || !reduced.test_case || fact.is_crash_or_hang()) return "";
  const Oracle oracle = TargetTester(target).oracle_for(*reduced.test_case);
  Deadline deadline = after_seconds(kSecondsForBisection);
  const RunWithout run = [&](std::span<const std::string> disabled) {
    if (Clock::now() > deadline) return CheckResult::unknown("the time is up");
    stage.options["disable"] = absl::StrJoin(disabled, "+");
    const CheckResult result = run_check(*reduced.test_case, oracle, check_on(target, stage));
    // A new worker must not set its compiler up while a part of that is off.
    if (result.failed() && result.divergence().is_crash_or_hang()) deadline = Deadline::min();
    // A later step may count on one that is off.
    const bool fails_otherwise = result.failed() && !is_same_failure(result.divergence(), fact);
    return fails_otherwise ? CheckResult::unknown("it fails in another way") : result;
  };
  const Json request = {{"op", "applied"}};
  target.request(request);
  if (!run({}).failed()) return "";
  return bisect_applied(target.request(request).at("names").get<std::vector<std::string>>(), run);
} catch (const WorkerLost&) {
  return "";
}

}  // namespace tensorsift
