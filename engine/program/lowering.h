// From SSA to something that runs: kernels are chosen once, from declared types.
#pragma once

#include "engine/program/ir.h"

namespace tensorsift::engine::ir {

struct KernelProgram {
  Program program;                // Its operations have their `choice` and `released`.
  std::vector<Value> read_feeds;  // The other feeds are only checked.
};

KernelProgram lower(Program program, Backend backend, const KernelRegistry& registry);

// Checks the feeds, and every result, against the declared types.
Tensors run(const KernelProgram& lowered, std::span<const Tensor> feeds);

}  // namespace tensorsift::engine::ir
