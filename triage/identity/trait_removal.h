// A case with one of its traits taken out.
#pragma once

#include "reference/interpreter/evaluation.h"
#include "triage/identity/conditions.h"

namespace tensorsift {

// Cases that lack `condition` and are otherwise like `test_case`, of which not all may be valid.
// None where only minimizing can take it out, as for a Python construct.
std::vector<Case> without_condition(const Case& test_case, const Divergence& divergence,
                                    const Condition& condition, const Dialect& dialect);

// The same for particular values, with small exact numbers in one of several orders.
std::vector<Case> generic_cases(const Case& test_case, size_t order);

}  // namespace tensorsift
