// What the reference leaves to a framework's own eager stage: some sharing, random values, and what
// is deterministic though not every framework defines it.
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

// Of elementwise integer code, such as a shift by the width; and one operator's gradient at a tie
// or a kink.
Difference compare_open_results(const Evaluation& expected, int call, const CallRecord& eager,
                                const CallRecord& actual, const JudgeRules& rules);

}  // namespace tensorsift
