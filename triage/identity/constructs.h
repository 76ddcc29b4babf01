// What a failing case of the Python grammar needs.
#pragma once

#include "grammar/grammar.h"
#include "triage/identity/experiments.h"
#include "triage/identity/signature.h"

namespace tensorsift {

// Those of its operations, outermost first. With none, that of what it observes.
std::vector<std::string> needed_labels(const Case& test_case);
// The same as traits, as in "construct: sorted(<iterable>)".
Pattern construct_pattern(const Case& test_case);
Traits construct_traits(const Case& test_case, const Divergence& divergence);

// Empty if the condition cannot be taken out.
std::vector<Case> without_constructs(const Case& test_case, const Condition& condition,
                                     const Grammar& grammar);
// Of a minimized case: its traits, widened by the other constructs that fail in their place.
Conditions find_construct_conditions(const Experiment& failing, Deadline deadline);

}  // namespace tensorsift
