// Turns the hits of a campaign into findings: one per signature, each with a proven reproducer.
#pragma once

#include "triage/known_findings.h"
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
  // Findings are marked with `run`, which also gets the verdicts on the known ones.
  Triage(Target& target, Record& record, RunRecord& run, KnownFindings known);

  // Runs the record's earlier findings on this target again, and updates their states.
  void replay_findings();
  // Minimizing stops at `deadline`, with what it has by then. Gives the id of the finding that the
  // hit came down to, if any.
  std::optional<std::string> process(const Hit& hit, Deadline deadline);
  // The same for a snippet outside the case language, whose `expected()` the eager stage does not
  // meet. It is not minimized, and `subject` alone tells it from others of its kind.
  std::optional<std::string> process_script(const Source& source, const std::string& subject,
                                            const std::string& title, double seconds);

  // What the findings that still fail look like, for jobs to steer away from.
  std::set<Pattern> failing_patterns() const;
  bool is_on_target(const Finding& finding) const;
  int64_t unconfirmed_hits() const { return unconfirmed_hits_; }

  std::function<void(const Finding&)> on_new_finding;
  // If set, minimizing keeps to the cases that it admits.
  std::function<bool(const Case&, const std::string& stage)> admits;

 private:
  const Finding* obvious_repeat(const Failure& failure, const Pattern& pattern,
                                bool stage_is_first) const;
  const Finding* explained_by(const Case& test_case, const Failure& failure);
  std::string count_hit(Finding finding, const std::optional<Pattern>& pattern = std::nullopt);
  std::string kin_of(const Finding& finding, const Reduced& reduced);
  std::string report(const Reduced& reduced, const Pattern& unreduced, double seconds);
  std::string failing_state(const Finding& finding) const;

  Target& target_;
  Record& record_;
  RunRecord& run_;
  KnownFindings known_;
  int64_t unconfirmed_hits_ = 0;
};

}  // namespace tensorsift
