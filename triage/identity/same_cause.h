// Whether two findings with different signatures have one cause, as far as their cases can show.
#pragma once

#include "triage/minimize/minimizer.h"

namespace tensorsift {

// A minimized case and how it fails.
struct Specimen {
  const Case& test_case;
  std::string origin;  // Where the framework raised, if it did.
  std::string kind;
  std::string error;  // Normalized, and without its origin.
  bool is_compiled = true;
  bool is_in_pass = false;
};

// Both fail on the stage that `check` runs.
bool are_kin(const Specimen& a, const Specimen& b, const Dialect& dialect, const Check& check);

}  // namespace tensorsift
