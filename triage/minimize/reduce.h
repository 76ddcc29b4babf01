// From a failure to its smallest form, on a real target.
#pragma once

#include "targets/verdict.h"
#include "triage/confirm/tester.h"
#include "triage/minimize/minimizer.h"

namespace tensorsift {

struct Reduced {
  Source source;
  Failure failure;
  std::string title;
  int statements = 0;
  std::optional<Case> test_case;  // Unless it is a user's file, or a script.

  // Whether it has a case that the reference can interpret.
  bool is_modelled() const { return test_case && !test_case->is_measured(); }
};

// A case with its title and its source.
Reduced as_it_stands(Tester& tester, const Case& test_case, Failure failure);
// Finishes what `minimizer` has begun on `stage`, and names the first stage at which the result
// diverges, which may be an earlier one by then.
Reduced reduce_case(Tester& tester, const std::string& stage, Minimizer& minimizer);

}  // namespace tensorsift
