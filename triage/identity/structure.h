// What a case consists of besides its operators.
#pragma once

#include <set>
#include <string>

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

// Its Python constructs, such as "try" or "dict", and how its calls differ, as in "new dtype". In a
// minimized case each of these is needed for the failure.
std::set<std::string> structure_of(const Case& test_case, const Evaluation& evaluation);

}  // namespace tensorsift
