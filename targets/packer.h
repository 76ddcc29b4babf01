// Runs many trials in one compilation, or before one wait for the GPU, and finds the members that
// spoil a pack.
#pragma once

#include "targets/trial.h"

namespace tensorsift {

class Packer {
 public:
  enum class Use : uint8_t {
    kExact,             // Each trial gets what it would get alone.
    kRepeatableSearch,  // A program that breaks the graph takes the stage's shortcut.
    kSearch,            // And a pack that takes far longer than most is bisected.
  };

  explicit Packer(Use use = Use::kExact) : use_(use) {}

  void run(const Stage& stage, std::span<Trial* const> trials);

 private:
  // Each gives whether all ran without an error. `must_fail` spares the run of the whole.
  bool run_pack(const Stage& stage, std::span<Trial* const> trials, bool must_fail = false);
  bool run_alone(const Stage& stage, Trial& trial, bool breaks_the_graph);
  bool bisect(const Stage& stage, std::span<Trial* const> trials);
  Pack compile(const Stage& stage, std::span<Trial* const> trials);
  // Whether the trial is left to the stage's shortcut, rather than having it among its options.
  bool may_take_shortcut(const Stage& stage, const Trial& trial) const;

  Use use_;
  double usual_seconds_ = 0;  // Of a pack.
};

}  // namespace tensorsift
