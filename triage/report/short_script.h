// The code of an issue: a few lines that fail while the bug is there.
#pragma once

#include "triage/minimize/reduce.h"
#include "triage/store/finding.h"

namespace tensorsift {

struct ShortScript {
  std::string text;
  std::string output;
};

// The first of the worker's proposals that fails as the finding does, while its control passes.
std::optional<ShortScript> short_script(Target& target, const Finding& finding,
                                        const Reduced& reduced);

}  // namespace tensorsift
