#pragma once

#include "engine/program/ir.h"

namespace tensorsift::engine::ir {

// Takes each block of elements through the whole body, by the body's own kernels, so that no
// intermediate is ever held in full. Reads the operands from `values`, and puts the results there.
void run_fused(const Program& program, const Operation& fused, std::vector<Argument>& values);

}  // namespace tensorsift::engine::ir
