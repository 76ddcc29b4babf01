// Each pass takes a verified program, and tells whether it changed it. None changes what a caller
// can observe: results and which of them share storage, writes to feeds, errors, or random draws.
#pragma once

#include "engine/program/ir.h"

namespace tensorsift::engine::ir {

bool fold_constants(Program& program);
bool eliminate_common_subexpressions(Program& program);
bool eliminate_dead_code(Program& program);
// Last, as the others do not look inside a fused operation.
bool fuse_elementwise(Program& program);

}  // namespace tensorsift::engine::ir
