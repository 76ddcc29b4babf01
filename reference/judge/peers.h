// What the reference leaves to a framework's own eager stage: some sharing, and random values.
#pragma once

#include "reference/judge/comparer.h"

namespace tensorsift {

// Which tensors share memory. Where the oracle leaves that open, eager decides.
Difference compare_sharing(const CallRecord& expected, const CallRecord& eager,
                           const CallRecord& actual);
// The reference knows only the range of what a framework's own generator gives; eager has the
// values.
Difference compare_draws(const CallRecord& expected, const CallRecord& eager,
                         const CallRecord& actual, const JudgeRules& rules);

}  // namespace tensorsift
