// What the generator should mostly leave alone: what the framework refuses, and known findings.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>

#include "fuzz/generate/declines.h"
#include "triage/identity/signature.h"

namespace tensorsift {

class Steering {
 public:
  void set_known(std::set<Pattern> patterns) { known_ = std::move(patterns); }
  // Learns from what the eager stage ran of a case, and from the statement that it refused.
  void learn(const Evaluation& evaluation, std::optional<int> refused_statement);

  bool is_refused(std::span<const Application> uses) const;
  bool is_declined(std::span<const Application> uses) const;
  // Whether the uses from `first_new` on complete the pattern of a known finding.
  bool completes_known(std::span<const Application> uses, size_t first_new) const;

  const Declines* declines = nullptr;  // Set where the target declines many operators.

 private:
  struct Tally {
    int refusals = 0;
    bool accepted = false;
  };

  std::set<Pattern> known_;
  absl::flat_hash_map<std::string, Tally> tallies_;
};

}  // namespace tensorsift
