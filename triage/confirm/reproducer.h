// Files that prove a finding with nothing but the framework.
#pragma once

#include "targets/trial.h"

namespace tensorsift {

std::string reproducer_text(Target& target, const Source& source, const Failure& failure,
                            const std::string& title);

// Runs a reproducer in a fresh process. Whether it exits 1, which says that the bug is there.
bool reproduces(Target& target, const Path& reproducer, const Failure& failure);
// What it printed when `reproduces` last saw it exit 1 on this target; empty if it never did.
std::string failing_output(const Target& target, const Path& reproducer);

Command reproducer_command(const Target& target, const Path& reproducer);
// The wait status, unless time ran out. Keeps calling the target's `while_waiting`.
std::optional<int> run_to_end(Target& target, const Command& command, double seconds);

}  // namespace tensorsift
