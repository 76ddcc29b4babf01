// Turns the hits of a campaign into findings: one for each bug, with a proven reproducer.
// triage.cc handles hits, repeats.cc their identity, and replay.cc earlier findings.
#pragma once

#include "triage/confirm/reproducer.h"
#include "triage/minimize/reduce.h"
#include "triage/store/campaign_store.h"
#include "triage/store/known_findings.h"

namespace tensorsift {

// In a campaign folder: the cases of hits that did not happen again.
inline constexpr const char* kUnconfirmedFolder = "unconfirmed";

// A case that diverged in a job.
struct Hit {
  Case test_case;
  std::optional<Failure> failure;  // Unknown if the job died of it.
  double seconds = 0;              // Into the campaign.
  std::string death;               // How the job died, if it did.
};

class Triage {
 public:
  // What callers usually give `process` to minimize in.
  static constexpr double kSecondsPerHit = 60;

  // Findings are marked with `run`, which also gets the verdicts on the known ones.
  Triage(Target& target, CampaignStore& store, RunRecord& run, KnownFindings known);

  // Runs the store's earlier findings on this target again, and updates their states. Then does
  // the same for the known ones that the store lacks, and adds those that still fail.
  void replay_findings();
  // Minimizing stops at `deadline`, with what it has by then. Gives the id of the finding that the
  // hit came down to, if any.
  std::optional<std::string> process(const Hit& hit, Deadline deadline);
  // The same for a snippet outside the case language, which `stage` (by default the eager one) runs
  // wrongly. It is not minimized, and `subject` alone tells it from others of its kind.
  std::optional<std::string> process_script(const Source& source, const std::string& subject,
                                            const std::string& title, double seconds,
                                            const std::string& stage = "");

  // What the findings that still fail look like, for jobs to steer away from.
  std::set<Pattern> failing_patterns() const;
  bool is_on_target(const Finding& finding) const { return stage_named(finding.stage) != nullptr; }
  int64_t unconfirmed_hits() const { return run_.unconfirmed_hits; }

  std::function<void(const Finding&)> on_new_finding;
  // If set, minimizing keeps to the cases that it admits.
  std::function<bool(const Case&, const std::string& stage)> admits;

 private:
  const Stage* stage_named(const std::string& full_name) const;
  FindingState failing_state(const Finding& finding) const;
  void save(Finding finding);
  void note_verdict(const std::string& id, KnownStatus status, const std::string& why = "");

  // All that is known of a failure without experiments. The id is the hash of its signature.
  Finding describe(const Case& test_case, const Failure& failure);
  Conditions conditions_of(const Case& minimized, const Failure& failure, bool is_steady);
  void derive_conditions(Finding finding, const Traits& traits_of_hit);
  // The finding that explains all of the failure, if one does. Else, unless it `is_minimized`, the
  // case may lose the conditions of those that explain a part.
  const Finding* repeated_by(Case& test_case, Failure& failure, bool is_minimized);
  // The store's finding that this one is, or else itself under an id that names no other.
  Finding identify(Finding finding);
  void look_beside(const Finding& finding, const Case& test_case, const Failure& failure);

  std::string earlier_cause_of(const Finding& finding, const Reduced& reduced);
  void write_files(const Finding& finding, const Reduced& reduced, Rounds rounds = Rounds::kOne);
  bool fails_steadily(const Reduced& reduced);
  void prove(Finding& finding, const Reduced& reduced, bool is_steady);
  std::string report(Finding finding, const Reduced& reduced, const Case& original, bool is_steady);
  std::string count_hit(Finding finding, const std::optional<Pattern>& pattern = std::nullopt);
  void keep_unconfirmed(const Hit& hit);

  void replay(Finding finding);
  void replay(const KnownEntry& entry);
  void restate_accepted();
  Reduced as_it_stands(const Case& test_case, const Failure& failure);

  Target& target_;
  CampaignStore& store_;
  RunRecord& run_;
  KnownFindings known_;
  std::vector<std::tuple<Finding, Case, Failure>> to_look_beside_;
};

}  // namespace tensorsift
