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
  // In no pack, but by the shortcut where the stage prefers that.
  void run(const Stage& stage, Trial& trial);
  // A shortcut leans on a compiler's insides, which another version may have changed.
  bool trusts_shortcuts() const;

 private:
  // Whether the trial is to run on the stage. If so, it is counted.
  bool admits(const Stage& stage, const Trial& trial);
  // Each gives whether all ran without an error. `must_fail` spares the run of the whole.
  bool run_pack(const Stage& stage, std::span<Trial* const> trials, bool must_fail = false);
  bool run_alone(const Stage& stage, Trial& trial, bool breaks_the_graph);
  bool bisect(const Stage& stage, std::span<Trial* const> trials);
  Pack compile(const Stage& stage, std::span<Trial* const> trials);
  bool may_take_shortcut(const Stage& stage) const;
  void settle_shortcut(const Stage& stage, Trial& trial);

  Use use_;
  double usual_seconds_ = 0;   // Of a pack.
  int64_t trials_ = 0;         // On stages that pack or have a shortcut.
  int64_t misled_trials_ = 0;  // Those that failed only by a shortcut.
};

}  // namespace tensorsift
