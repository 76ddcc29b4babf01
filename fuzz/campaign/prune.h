// Reduces a corpus to the cases that add coverage.
#pragma once

#include "targets/target.h"

namespace tensorsift {

struct Pruning {
  int64_t files = 0;
  int64_t examined = 0;
  int64_t removed = 0;
  int64_t unjudged = 0;  // Kept, as they are no case for this target, or diverge on it.
  int64_t coverage = 0;
};

// Runs every case, and then removes those without which the others reach as much. So it removes
// nothing if it is interrupted. Throws UserError if the target reports no coverage.
Pruning prune_corpus(Target& target, const Path& corpus,
                     const std::function<void(const Pruning&)>& on_progress);

}  // namespace tensorsift
