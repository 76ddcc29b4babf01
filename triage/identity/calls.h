// What a failing program from a catalogue needs.
#pragma once

#include "triage/identity/experiments.h"
#include "triage/identity/signature.h"

namespace tensorsift {

// What it calls, in order and each once. A model counts as its class.
std::vector<std::string> needed_calls(const Case& program);
// The same as traits, as in "call: conv2d".
Pattern call_pattern(const Case& program);
Traits call_traits(const Case& program, const Divergence& divergence);

// From the likeliest to run. Empty if the condition cannot be taken out.
std::vector<Case> without_call_trait(const Case& program, const Condition& condition,
                                     const Dialect& dialect);
// Of a minimized program: the traits that it needs, widened by the dtypes that fail too.
Conditions find_call_conditions(const Experiment& failing, Deadline deadline);

// Stands in for any statement that computes a tensor from this one.
std::string plain_computation(const std::string& variable, const std::string& operand);

}  // namespace tensorsift
