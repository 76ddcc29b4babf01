// Has the worker turn a snippet into a case.
#pragma once

#include "targets/target.h"

namespace tensorsift {

// Nothing unless the reference can interpret all of it.
std::optional<Case> lift(Target& target, const std::string& source);

struct OpaqueCase {
  Case test_case;
  // Statements that configure the framework. A worker keeps their effect once they are gone.
  std::vector<std::string> settings;
};

// With the snippet's own structure.
std::optional<OpaqueCase> lift_opaque(Target& target, const Source& source);
// One call as the framework's own calls in a line, with a model's weights as arguments.
std::optional<OpaqueCase> trace(Target& target, const Source& source, int call);

}  // namespace tensorsift
