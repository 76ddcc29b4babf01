// The conditions of a minimized case, while experiments widen them.
#pragma once

#include "base/process.h"
#include "triage/identity/experiments.h"

namespace tensorsift {

// Of other operators for each operator, and of other dtypes for each dtype.
struct SwapLimits {
  size_t tried = 1000;
  size_t failing = 1000;  // For where each failure costs a worker or a timeout.
};

// Valid cases with one operator or dtype in the place of another. One that fails speaks for all.
struct Swap {
  std::string name;
  std::vector<Case> cases;
};

struct SwapResults {
  std::vector<std::string> failing;
  std::vector<std::string> passing;
  bool was_cut_short = false;

  size_t size() const { return failing.size() + passing.size(); }
};

struct Widening {
  const Experiment& failing;
  SwapLimits limits;
  Deadline deadline;
  Case base;  // The failing case, or one with plainer values.
  Conditions conditions;

  void run(std::vector<Swap> swaps, const Variants& variants, SwapResults& results) const;
  void widen(const std::string& trait, std::span<const std::string> choices);
  // Each condition that starts so.
  void drop(const std::string& start);
};

}  // namespace tensorsift
