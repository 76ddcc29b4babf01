// Files that prove a finding with nothing but the framework.
#pragma once

#include "targets/trial.h"

namespace tensorsift {

std::string reproducer_text(Target& target, const Source& source, const Failure& failure,
                            const std::string& title);

// Runs a reproducer in a fresh process. Whether it exits 1, which says that the bug is there.
bool reproduces(Target& target, const Path& reproducer, const Failure& failure);

// Gives parameters and variables short names, in order of appearance.
Case with_tidy_names(Case test_case);

}  // namespace tensorsift
