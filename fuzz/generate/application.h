// Draws applications of operators: an operand for each parameter, by its role.
#pragma once

#include "fuzz/generate/case_builder.h"

namespace tensorsift {

// Likely, but not sure, to be valid; the builder decides. With `careless`, shapes and axes are
// drawn with no regard for each other.
Node draw_application(CaseBuilder& builder, const Operator& row, bool careless = false);

}  // namespace tensorsift
