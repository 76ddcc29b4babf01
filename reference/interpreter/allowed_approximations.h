// What a dialect allows an operator beyond its formula: TF32, an approximate division, and
// constants that are folded across operators.
#pragma once

#include "reference/dialects/dialect.h"
#include "reference/operators/invocation.h"

namespace tensorsift {

// `row.evaluate(call)`, with each enclosure widened by what `support` and `dialect` allow.
Value evaluate_with_approximations(const Operator& row, const Support& support,
                                   const Dialect& dialect, Invocation call);

}  // namespace tensorsift
