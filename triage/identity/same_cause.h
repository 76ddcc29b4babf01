// Whether two findings with different signatures have one cause, as far as their cases can show.
#pragma once

#include "triage/confirm/check.h"

namespace tensorsift {

// A minimized case and how it fails.
struct FailingCase {
  const Case& test_case;
  std::string origin;  // Where the framework raised, if it did.
  DivergenceKind kind = DivergenceKind::kValue;
  std::string error;  // Normalized, and without its origin.
  bool is_compiled = true;
  bool is_in_pass = false;
};

inline bool raise_in_different_places(const std::string& origin, const std::string& other) {
  return !origin.empty() && !other.empty() && origin != other;
}

// Both fail on the stage that `check` runs.
bool have_same_cause(const FailingCase& a, const FailingCase& b, const Dialect& dialect,
                     const Check& check);

}  // namespace tensorsift
