// Runs vector probes on a stage, and finds the elements for which a whole vector fails.
#pragma once

#include "properties/sweeps/causes.h"
#include "properties/sweeps/vector_probe.h"

namespace tensorsift::sweeps {

class VectorRunner {
 public:
  VectorRunner(Target& target, Causes& causes) : target_(target), causes_(causes) {}

  // Gives a measure for each probe. On a later stage they share one compilation if they can.
  std::vector<Measure> run(const Stage& stage, std::span<VectorProbe* const> probes);

 private:
  // One probe's way through one stage.
  struct Search {
    const Stage& stage;
    VectorProbe& probe;
    Measure& measure;
    int effort_left;
  };

  // Why a call has no result: a failure, or else a clean refusal.
  struct RunProblem {
    std::optional<Failure> failure;
  };

  std::vector<Measure> run_singly(const Stage& stage, std::span<VectorProbe* const> probes);
  void run_defined(Search& search);
  void run_undefined(Search& search);
  void narrow_down(Search& search, const Positions& positions, const RunProblem& problem);
  std::optional<RunProblem> attempt(Search& search, const Positions& positions);
  void judge_returned(Search& search, const Positions& positions, const Value& result);
  void give_up(Search& search, const Positions& positions, const RunProblem& problem);

  Target& target_;
  Causes& causes_;
};

}  // namespace tensorsift::sweeps
