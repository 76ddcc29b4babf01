// Turns the hits of a campaign into findings: one per signature, each with a proven reproducer.
#pragma once

#include "triage/record.h"
#include "triage/reduce.h"

namespace tensorsift {

// A case that diverged in a job.
struct Hit {
  Case test_case;
  std::optional<Failure> failure;  // Unknown if the job died of it.
  double seconds = 0;              // Into the campaign.
};

class Triage {
 public:
  Triage(Target& target, Record& record, std::set<std::string> known_ids);

  // Runs the record's earlier findings on this target again, and updates their states.
  void replay_findings();
  // Minimizing stops at `deadline`, with what it has by then.
  void process(const Hit& hit, Deadline deadline);

  // What the findings that still fail look like, for jobs to steer away from.
  std::set<Pattern> failing_patterns() const;
  bool is_on_target(const Finding& finding) const;
  int64_t unconfirmed_hits() const { return unconfirmed_hits_; }

  std::function<void(const Finding&)> on_new_finding;

 private:
  const Finding* obvious_repeat(const Failure& failure, const Pattern& pattern,
                                bool stage_is_first) const;
  const Finding* explained_by(const Case& test_case, const Failure& failure);
  void count_hit(Finding finding, const std::optional<Pattern>& pattern = std::nullopt);
  Case stored_case(const Finding& finding) const;
  std::string kin_of(const Finding& finding, const Reduced& reduced);
  void report(const Reduced& reduced, const Pattern& unreduced, double seconds);
  std::string failing_state(const Finding& finding) const;

  Target& target_;
  Record& record_;
  std::set<std::string> known_ids_;
  int64_t unconfirmed_hits_ = 0;
};

}  // namespace tensorsift
