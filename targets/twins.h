// Tells a framework's limit from a bug: what eager takes in a plain form, it may not refuse in
// another.
#pragma once

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

// For a case that eager has refused with `error`: cases that eager must then refuse too. One has
// Python scalars for NumPy's, and one has plain tensors for the empty, 0-d and strided arguments.
std::vector<Case> plainer_twins(const Case& test_case, const Evaluation& expected,
                                const Error& error, const Dialect& dialect);

}  // namespace tensorsift
