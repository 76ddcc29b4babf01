// Keeps a campaign's findings: one for each bug, with a proven reproducer. triage.cc takes in what
// hits have come down to, and replay.cc runs earlier findings again.
#pragma once

#include "triage/examination.h"
#include "triage/store/campaign_store.h"
#include "triage/store/known_findings.h"

namespace tensorsift {

// In a campaign folder: the cases of hits that did not happen again.
inline constexpr const char* kUnconfirmedFolder = "unconfirmed";

class Triage {
 public:
  struct Recorded {
    std::optional<std::string> id;  // Of the finding that the hit came down to, if any.
    bool is_new = false;            // If so, it has no details yet.
  };

  // Findings are marked with `run`, which also gets the verdicts on the known ones.
  Triage(Target& target, CampaignStore& store, RunRecord& run, KnownFindings known);

  // Runs the store's earlier findings on this target again, and updates their states. Then does
  // the same for the known ones that the store lacks, and adds those that still fail.
  void replay_findings();
  // Stores what another process has made of a hit, and runs nothing. A new finding has its files in
  // `staging`. It takes the place of those of this run that it explains.
  Recorded record(const Hit& hit, const HitOutcome& outcome, const Path& staging);
  // Examines and records a hit in this process. An id that it has given stays.
  std::optional<std::string> process(const Hit& hit);
  // The same for a snippet outside the case language, which `stage` (by default the eager one) runs
  // wrongly. It is not minimized, and `subject` alone tells it from others of its kind.
  std::optional<std::string> process_script(const Source& source, const std::string& subject,
                                            const std::string& title, double seconds,
                                            const std::string& stage = "");

  const CampaignStore& store() const { return store_; }
  const std::string& run_id() const { return run_.id; }
  // What the findings that cost the search much time look like, for jobs to steer away from.
  std::set<Pattern> costly_patterns() const;
  bool is_on_target(const Finding& finding) const { return stage_named(finding.stage) != nullptr; }
  int64_t unconfirmed_hits() const { return run_.unconfirmed_hits; }

  std::function<void(const Finding&)> on_new_finding;
  // If set, minimizing keeps to the cases that it admits.
  Admits admits;

 private:
  const Stage* stage_named(const std::string& full_name) const;
  FindingState failing_state(const Finding& finding) const;
  void save(Finding finding);
  void note_verdict(const std::string& id, KnownStatus status, const std::string& why = "");

  // The store's finding that this one is, or else itself under an id that names no other.
  Finding identify(Finding finding) const;
  // Gives the ids of the findings whose hits and ways of failing it has taken over.
  std::vector<std::string> take_places(Finding& finding) const;
  std::string add(Finding finding);
  std::string report(Finding finding, const Reduced& reduced, const Case& original, bool is_steady);
  std::string count_hit(Finding finding);
  void keep_unconfirmed(const Hit& hit);

  void replay(Finding finding);
  void replay(const KnownEntry& entry);
  void restate_accepted();

  Target& target_;
  CampaignStore& store_;
  RunRecord& run_;
  KnownFindings known_;
  std::set<std::string> given_ids_;
  std::map<std::string, std::string> successors_;
  std::vector<std::tuple<Finding, Case, Failure>> to_look_beside_;
};

}  // namespace tensorsift
