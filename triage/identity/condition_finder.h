// Finds what a minimized case needs in order to fail, by varying one trait at a time.
#pragma once

#include "base/process.h"
#include "triage/identity/experiments.h"

namespace tensorsift {

// Of other operators for each operator, and of other dtypes for each dtype.
struct SwapLimits {
  size_t tried = 1000;
  size_t failing = 1000;  // For where each failure costs a worker or a timeout.
};

// What it cannot vary, or has no time to, stays a condition, so that a finding never covers more
// than was shown.
Conditions find_conditions(const Experiment& failing, SwapLimits limits, Deadline deadline);

}  // namespace tensorsift
