// Gives each of thousands of small probes a verdict of its own, in few requests.
#pragma once

#include <deque>

#include "properties/sweeps/causes.h"
#include "properties/sweeps/probe.h"

namespace tensorsift::sweeps {

struct Cell {
  // What became of it on the eager stage.
  enum class State : uint8_t { kUnpromised, kNotRun, kLost, kRaised, kRefused, kReturned };

  Probe probe;
  State state = State::kUnpromised;
  DType dtype = DType::kBool;      // Of the promised result, if that is an array.
  Error refusal;                   // With State::kRefused.
  std::optional<Failure> failure;  // On the first stage at which it deviates.
  bool must_raise = false;
  uint32_t suited_stages = 0;   // A bit for each of the target's stages that promises it.
  uint32_t reached_stages = 0;  // The later ones that ran it, and did not fall back to eager.
};

// How many packs of cells each later stage gets. The engine's native stages get them all.
struct PackLimits {
  int64_t usual = std::numeric_limits<int64_t>::max();
  int64_t slow = std::numeric_limits<int64_t>::max();  // Where `Stage::packs`.
};

class Grid {
 public:
  Grid(const CheckContext& context, Outcome& outcome)
      : context_(context), outcome_(outcome), causes_(context.target, outcome) {}

  // Runs `expression` eagerly on each list of arguments. The cells live as long as the grid.
  std::vector<Cell*> add(const Node& expression, const std::vector<std::vector<Value>>& calls);
  // Runs the cells that eager passed on the other stages, in a seeded order.
  void run_later_stages(PackLimits limits);
  // Gives a violation for a deviating cell, unless its cause has one. See `Causes::is_first`.
  void report(const Cell& cell, const std::string& subject);
  // Sets the outcome's counts, and says how far each stage got.
  std::string conclude();

  // Each crash or hang costs a new worker. Once this reaches zero, cells are no longer run.
  int losses_left = std::numeric_limits<int>::max();

 private:
  struct Pending {
    Cell* cell;
    Evaluation expected;
  };

  void run_eagerly(std::span<const Pending> batch);
  void judge_eager(const Pending& pending, const std::vector<CallRecord>& calls);
  std::vector<std::vector<Cell*>> packs();
  // Whether anything in it deviated.
  bool run_pack(std::span<Cell* const> pack, uint32_t stages);

  const CheckContext& context_;
  Outcome& outcome_;
  Causes causes_;
  std::deque<Cell> cells_;
  int64_t trials_ = 0;
  std::map<size_t, int> later_losses_;  // By the position of a stage.
};

}  // namespace tensorsift::sweeps
