// Files that prove a finding with nothing but the framework.
#pragma once

#include "targets/trial.h"

namespace tensorsift {

// A reproducer of a bug that comes and goes repeats its check until that fails.
enum class Rounds : bool { kOne, kMany };

// The fields of a worker's request that describe a failure.
Json about_failure(const Target& target, const Source& source, const Failure& failure);
std::string reproducer_text(Target& target, const Source& source, const Failure& failure,
                            const std::string& title, Rounds rounds = Rounds::kOne);
Rounds rounds_of(const Path& reproducer);

// Runs a reproducer in a fresh process. Whether it exits 1, which says that the bug is there.
// Throws UserError, with its last words, if it says that it cannot run.
bool reproduces(Target& target, const Path& reproducer, const Failure& failure,
                Rounds most = Rounds::kMany);
// The same in a fork of a process that has only imported the framework and compiled `x + 1`, which
// is thirty times as quick. False is no proof that it passes.
bool reproduces_warm(Target& target, const Path& reproducer, const Failure& failure);
// Whether it exits 0.
bool passes(Target& target, const Path& reproducer, const Failure& failure);
// What it printed when `reproduces` last saw it exit 1 on this target; empty if it never did.
std::string failing_output(const Target& target, const Path& reproducer);

struct ScriptRun {
  std::optional<int> status;  // As `wait` gives it, unless time ran out.
  std::string output;
};

// Runs any script on the stage of `failure`, in a warm fork if that is quicker.
ScriptRun run_script(Target& target, const Path& script, const Failure& failure);

Command reproducer_command(const Target& target, const Path& reproducer);
// The wait status, unless time ran out. Keeps calling the target's `while_waiting`.
std::optional<int> run_to_end(Target& target, const Command& command, double seconds);

}  // namespace tensorsift
