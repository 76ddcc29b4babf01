// Runs lines on a stage, and finds the elements for which a whole vector fails.
#pragma once

#include "properties/sweeps/causes.h"
#include "properties/sweeps/line.h"

namespace tensorsift::sweeps {

class LineRunner {
 public:
  LineRunner(Target& target, Causes& causes) : target_(target), causes_(causes) {}

  // Gives a measure for each line. On a later stage they share one compilation if they can.
  std::vector<Measure> run(const Stage& stage, std::span<Line* const> lines);

 private:
  // One line's way through one stage.
  struct Pass {
    const Stage& stage;
    Line& line;
    Measure& measure;
    int effort_left;
  };

  // Why a call has no result: a failure, or else a clean refusal.
  struct Setback {
    std::optional<Failure> failure;
  };

  std::vector<Measure> run_singly(const Stage& stage, std::span<Line* const> lines);
  void run_defined(Pass& pass);
  void run_undefined(Pass& pass);
  void narrow_down(Pass& pass, const Positions& positions, const Setback& setback);
  std::optional<Setback> attempt(Pass& pass, const Positions& positions);
  void judge_returned(Pass& pass, const Positions& positions, const Value& result);
  void give_up(Pass& pass, const Positions& positions, const Setback& setback);

  Target& target_;
  Causes& causes_;
};

}  // namespace tensorsift::sweeps
