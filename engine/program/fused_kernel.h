#pragma once

#include "engine/program/ir.h"

namespace tensorsift::engine::ir {

// Elements in a block: a chain's intermediates stay in the first-level cache.
inline constexpr int64_t kFusedBlock = 256;

// Takes each block of elements through the whole body, by the body's own kernels, so that no
// intermediate is ever held in full. Reads the operands from `values`, and puts the results there.
void run_fused(const Program& program, const Operation& fused, std::vector<Argument>& values);

}  // namespace tensorsift::engine::ir
