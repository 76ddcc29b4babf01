// A case with one of its traits taken out.
#pragma once

#include "reference/interpreter/evaluation.h"
#include "triage/identity/conditions.h"

namespace tensorsift {

// Cases that lack `condition` and are otherwise like `test_case`, of which not all may be valid.
// None where only minimizing can take it out, as for a Python construct.
std::vector<Case> without_condition(const Case& test_case, const Divergence& divergence,
                                    const Condition& condition, const Dialect& dialect);

}  // namespace tensorsift
