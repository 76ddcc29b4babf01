// From a failure to its smallest form, on a real target.
#pragma once

#include "targets/snippet_file.h"
#include "triage/minimize/minimizer.h"

namespace tensorsift {

struct Reduced {
  Source source;
  Failure failure;
  std::string title;
  int statements = 0;
  std::optional<Case> test_case;  // Unless the snippet is outside the case language.
};

// The first pass of the stage after which the case fails. Empty if it fails before any has run, or
// if none can be shown to be the first.
std::string breaking_pass(Target& target, Stage stage, const Case& test_case);
// The stage of the failure, or the one that runs that stage's graphs, if the fault lies there.
std::string blamed_stage(Target& target, const Case& test_case, const Failure& failure);

// Whether a smaller case that diverges on a stage may stand for the larger one.
using Admits = std::function<bool(const Case&, const std::string& stage)>;

// The check for variants of a case that has failed in this way. It is quick with those that hang.
Check check_for(Target& target, const Failure& failure, const Admits& admits = nullptr,
                bool is_intermittent = false);

Minimizer minimizer_for(Target& target, const Case& test_case, const Failure& failure,
                        Deadline deadline, const Admits& admits = nullptr,
                        bool is_intermittent = false);

// Finishes what `minimizer` has begun on `stage`, and names the first stage at which the result
// diverges, which may be an earlier one by then.
Reduced reduce_case(Target& target, const std::string& stage, Minimizer& minimizer);

// Nothing if the file does not diverge.
std::optional<Reduced> reduce_file(Target& target, const LoadedFile& file, double seconds);

}  // namespace tensorsift
