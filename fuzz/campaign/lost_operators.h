// Operators that ran when the file of known findings was made, and that eager now refuses.
#pragma once

#include "triage/triage.h"

namespace tensorsift {

// A refusal in `counts` may be of one value or shape. So each operator of `ran` that has one is
// called again on its own, and is a finding if it refuses every call on one of its dtypes.
void report_lost_operators(Target& target, Triage& triage, const DTypesByOperator& ran,
                           const OperatorCounts& counts, double seconds);

}  // namespace tensorsift
