// Other ways to write or call a case. The reference says what each may give, so none has to
// compute the very same values; a twin outside the dialect is passed over.
#pragma once

#include "reference/dialects/dialect.h"

namespace tensorsift {

// These rewrite the first application, which a statement of the body assigns.
std::vector<Case> in_other_forms(const Case& test_case, const Dialect& dialect);
std::vector<Case> with_flags_flipped(const Case& test_case, const Dialect& dialect);
std::vector<Case> with_attributes_as_tensors(const Case& test_case, const Dialect& dialect);
// The operands swapped, and a NumPy scalar as a Python one or the other way round.
std::vector<Case> with_scalars_moved(const Case& test_case, const Dialect& dialect);

// These rewrite the arguments.
std::vector<Case> in_other_layouts(const Case& test_case, const Dialect& dialect);
std::vector<Case> at_other_positions(const Case& test_case, const Dialect& dialect);
std::vector<Case> in_a_batch(const Case& test_case, const Dialect& dialect);
// Nothing unless a gradient flows from a result to an argument.
std::vector<Case> without_gradients(const Case& test_case, const Dialect& dialect);
std::vector<Case> each_call_alone(const Case& test_case, const Dialect& dialect);

// These add statements.
std::vector<Case> with_graph_breaks(const Case& test_case, const Dialect& dialect);
std::vector<Case> with_identities(const Case& test_case, const Dialect& dialect);
std::vector<Case> computed_twice(const Case& test_case, const Dialect& dialect);

}  // namespace tensorsift
