// What `merge`, `report` and `fuzz --ray` share: each speaks for runs that took place elsewhere.
#pragma once

#include "cli/commands.h"
#include "triage/store/merge.h"

namespace tensorsift {

// Starts a framework only when findings cannot be compared without it, and does without one that
// is not usable here.
class TargetsOnDemand {
 public:
  explicit TargetsOnDemand(const Options& options) : options_(options) {}

  Target* operator()(const Finding& finding, const CampaignStore& store);
  // A sentence for each that was missed.
  const std::set<std::string>& notes() const { return notes_; }

 private:
  const Options& options_;
  std::map<std::string, std::unique_ptr<Target>> targets_;
  std::set<std::string> notes_;
};

// The runs of the store from the one at `first_run` on, as one campaign with all its findings.
Progress sum_of_runs(const CampaignStore& store, size_t first_run, const KnownFindings& known);

// Why a folder without a new finding is still no evidence that there is none. Empty if it is.
std::string gap_in(const CampaignStore& store);

}  // namespace tensorsift
