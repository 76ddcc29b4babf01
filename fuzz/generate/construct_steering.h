// Which constructs are worth the time: those that the tracer follows, and that hold no known bug.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "triage/identity/signature.h"

namespace tensorsift {

class ConstructSteering {
 public:
  // Of one statement: whether the tracer followed it, or left it to Python.
  void learn(const Node& statement, bool was_traced);
  // That the tracer gives up at this construct, by what was seen so far.
  double chance_of_break(const std::string& label) const;
  // The sum of that over its constructs.
  double breaks_expected_in(const Node& statement) const;

  // From a third to 1. The first observations are mostly of one construct on ordinary operands,
  // as users meet those bugs most, and as triage would leave no time for them otherwise.
  double variety() const;
  void count_observations(size_t count) { observations_ += count; }

  // Of being drawn as an operand, which is less if it goes untraced or is part of many findings.
  double chance_as_operand(const std::string& label) const;
  void set_known(const std::set<Pattern>& patterns);
  // Whether it has all the constructs of a known finding.
  bool holds_known(const Node& statement) const;

 private:
  struct Tally {
    double traced = 0;
    double broken = 0;
  };

  Tally first_tries_ = {.traced = 38, .broken = 2};
  absl::flat_hash_map<std::string, Tally> tallies_;
  std::vector<std::set<std::string>> known_;
  absl::flat_hash_map<std::string, int> findings_with_;
  size_t observations_ = 0;
};

}  // namespace tensorsift
