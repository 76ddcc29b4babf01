// Operators that ran when the file of known findings was made, and that eager now refuses.
#pragma once

#include "triage/triage.h"

namespace tensorsift {

// Those of `ran` of which `counts` has a refusal, on one of their dtypes.
DTypesByOperator suspect_operators(DTypesByOperator ran, const OperatorCounts& counts);

// A refusal may be of one value or shape. So each suspect is
// called again on its own, and is a finding if it refuses every call on one of its dtypes.
void report_lost_operators(Target& target, Triage& triage, const DTypesByOperator& suspects,
                           double seconds);

}  // namespace tensorsift
