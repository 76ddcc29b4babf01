// Finds what a failure needs, and whether another needs the same, by running variants of a case.
#pragma once

#include "base/process.h"
#include "triage/confirm/check.h"
#include "triage/identity/conditions.h"

namespace tensorsift {

// A case, and how it fails on the stage that `check` runs.
struct Experiment {
  const Case& test_case;
  const Divergence& divergence;
  const Dialect& dialect;
  const Check& check;
};

// Of a minimized case. It tries at most `most_swaps` other operators for each operator, and dtypes
// for each dtype. What it cannot vary, or has no time to, stays a condition, so that a finding
// never covers more than was shown.
Conditions find_conditions(const Experiment& failing, size_t most_swaps, Deadline deadline);

// What came of taking each condition out of a case in turn.
struct Removal {
  enum class Result : uint8_t {
    kCured,       // Each time. The case is a repeat.
    kStillFails,  // Once, in the same way. The case holds another bug.
    kUnknown,
  };

  Result result = Result::kUnknown;
  Case rest;  // With kStillFails: the case without that condition, and how it fails.
  Divergence divergence;
};

// The case meets the conditions. If it `is_minimized`, it needs those that cannot be taken out.
Removal take_out(const Conditions& conditions, const Experiment& failing, bool is_minimized);

}  // namespace tensorsift
