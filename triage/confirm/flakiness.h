// Tells a failure that always happens from one that sometimes does.
#pragma once

#include "triage/store/campaign_store.h"

namespace tensorsift {

// Whether `fails`, which runs a case in the worker, gives `outcome` several times in a row.
// `costs_a_worker` says that each failure does, so that fewer are asked for.
bool keeps_giving(bool outcome, bool costs_a_worker, const std::function<bool()>& fails);

// Runs the finding's reproducer in one fresh process after another, and notes in the finding how
// often it failed. `seen_failing` says that it has just done so in the worker.
void measure_rate(Target& target, const Path& folder, const Stage& stage, bool seen_failing,
                  Finding& finding);

}  // namespace tensorsift
