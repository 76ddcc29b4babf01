// What each stage does with a finding's case, also after the first that is wrong.
#pragma once

#include "triage/minimize/reduce.h"

namespace tensorsift {

struct StageResult {
  std::string stage;
  Verdict verdict = Verdict::kSkipped;
  std::string result;  // What the stage has in the place that the finding is about.
  std::string note;
  Value value;  // All that is in that place, as in the whole tensor.
};

// One for each usable stage of the framework. Those outside the target are not run.
std::vector<StageResult> stage_results(Target& target, const Reduced& reduced);

// The eager stage on the case with every float widened to float64. Nothing unless the finding is
// about a number.
std::optional<StageResult> float64_baseline(Target& target, const Reduced& reduced);

}  // namespace tensorsift
