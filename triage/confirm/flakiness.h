// Tells a failure that always happens from one that sometimes does.
#pragma once

#include "triage/confirm/tester.h"
#include "triage/store/finding.h"

namespace tensorsift {

// Whether `fails`, which runs a case in the worker, gives `outcome` several times in a row.
// `few_runs_do` says that each failure does, so that fewer are asked for.
bool keeps_giving(bool outcome, bool few_runs_do, const std::function<bool()>& fails);

// `first_failure`, tried again and again, as a bug may show only at times or only after some calls.
std::optional<Failure> failure_in_some_run(Tester& tester, const Case& test_case);
// The same for a check: it passes only if many runs do, and is unknown if they do not fit in.
Check retrying(Check check, Deadline deadline);

// Whether a reproducer that loops fails in one of a few fresh processes.
bool may_still_fail(Target& target, const Path& reproducer, const Stage& stage);

// Runs one round of the finding's reproducer in one fresh process after another, and notes in the
// finding how often it failed. `seen_failing` says that it has just done so in the worker.
void measure_rate(Target& target, const Path& folder, const Stage& stage, bool seen_failing,
                  Finding& finding);

}  // namespace tensorsift
