// Turns the many deviations of a sweep into one violation for each cause.
#pragma once

#include <set>

#include "properties/property.h"

namespace tensorsift::sweeps {

class Causes {
 public:
  Causes(Target& target, Outcome& outcome) : target_(target), outcome_(outcome) {}

  // Whether this is the first failure of its cause. Those of one stage and kind share a cause if
  // they have the same error or, having none, the same `subject`.
  bool is_first(const Failure& failure, const std::string& subject);
  // Gives the first of `candidates` that diverges as triage will run it, or else the last, which
  // is the case in which `failure` was seen.
  void report(std::vector<Case> candidates, const Failure& failure);
  // For a batch that failed although each of its members passes alone.
  void report_batch(Case batch, const Failure& failure);

 private:
  Target& target_;
  Outcome& outcome_;
  std::set<std::string> seen_;
};

// For a table: "wrong value", "raises", "float32, not int32".
std::string summary_of(const Divergence& divergence);

}  // namespace tensorsift::sweeps
