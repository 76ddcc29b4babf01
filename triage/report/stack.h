// Where a crash happens.
#pragma once

#include "triage/minimize/reduce.h"

namespace tensorsift {

// Python's stack from the output of a process that died, or nothing.
std::string python_stack_in(const std::string& output);

// Runs a crash's reproducer under gdb. Nothing if there is no gdb, or the process did not stop at a
// signal.
std::string native_stack(Target& target, const Path& reproducer);

}  // namespace tensorsift
