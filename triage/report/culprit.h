// Which of a compiler's passes or lowerings a finding cannot do without.
#pragma once

#include "triage/minimize/reduce.h"

namespace tensorsift {

// Runs the case with these turned off.
using RunWithout = std::function<CheckResult(std::span<const std::string> disabled)>;

// Bisects for the first of `applied` after which the case fails. Empty unless it passes with only
// that one turned off.
std::string bisect_applied(std::span<const std::string> applied, const RunWithout& run);

// The same for what the blamed stage applies to the case, if its adapter can say.
std::string culprit_of(Target& target, const Reduced& reduced);

}  // namespace tensorsift
