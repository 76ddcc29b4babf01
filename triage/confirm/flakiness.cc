#include "triage/confirm/flakiness.h"

#include "triage/confirm/reproducer.h"

namespace tensorsift {
namespace {

// A failure that comes every other time passes for a steady one once in a few hundred findings.
constexpr int kRepetitions = 6;
// Each of these costs a new worker, or a timeout.
constexpr int kRepetitionsOfCrashOrHang = 2;

constexpr int kAttempts = 10;
// Once it is clearly flaky, further attempts only refine the rate, and each may take a compilation.
constexpr int kFewestAttempts = 4;
constexpr double kSecondsToRefine = 20;

}  // namespace

bool keeps_giving(bool outcome, bool costs_a_worker, const std::function<bool()>& fails) {
  const bool is_costly = outcome && costs_a_worker;
  for (int i = 0; i < (is_costly ? kRepetitionsOfCrashOrHang : kRepetitions); ++i) {
    if (fails() != outcome) return false;
  }
  return true;
}

void measure_rate(Target& target, const Path& folder, const Stage& stage, bool seen_failing,
                  Finding& finding) {
  const Deadline deadline = after_seconds(kSecondsToRefine);
  finding.attempts = finding.failures = 0;
  while (finding.attempts < kAttempts) {
    const bool is_clear =
        (seen_failing || finding.failures > 0) && finding.failures < finding.attempts;
    if (is_clear && finding.attempts >= kFewestAttempts && Clock::now() > deadline) break;
    finding.failures += reproduces(target, folder / finding.reproducer(), {stage.name});
    ++finding.attempts;
  }
}

}  // namespace tensorsift
