// Finds what a minimized case needs in order to fail, by varying one trait at a time.
#pragma once

#include "triage/identity/widening.h"

namespace tensorsift {

// What it cannot vary, or has no time to, stays a condition, so that a finding never covers more
// than was shown.
Conditions find_conditions(const Experiment& failing, SwapLimits limits, Deadline deadline);

}  // namespace tensorsift
