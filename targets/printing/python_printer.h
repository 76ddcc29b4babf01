// A case as a snippet file, in the idiom of one framework.
#pragma once

#include "reference/dialects/dialect.h"

namespace tensorsift {

enum class Steps : bool { kHidden, kReported };

// The case must be one that the dialect models. With Steps::kReported, `f` hands what each of its
// statements assigns to the worker's `_step`.
std::string print_snippet(const Case& test_case, const Dialect& dialect,
                          Steps steps = Steps::kHidden);

}  // namespace tensorsift
