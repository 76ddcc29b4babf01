// How a campaign trades findings and cases with campaigns on other machines while it runs.
//
// A parcel is a small campaign folder with what has changed. It leaves through the folder `out` and
// arrives in `in`, under a number that gives its order; the launcher carries it.
#pragma once

#include "triage/store/merge.h"

namespace tensorsift {

class Relay {
 public:
  // A node searches. The hub keeps the campaign's folder, and passes on what any node has learnt.
  enum class Role : uint8_t { kNode, kHub };

  Relay(Path folder, Role role);

  // Merges the parcels that have come, and gives the ids of the findings that are new or restated.
  std::vector<std::string> receive(CampaignStore& store, const TargetFor& target_for);
  // Sends what has changed, unless the previous call was a moment ago.
  void send(const CampaignStore& store);
  // Also sends the hits that are still waiting.
  void send_last(const CampaignStore& store);

 private:
  struct Sent {
    Finding finding;
    size_t files = 0;
    bool operator==(const Sent&) const = default;
  };

  void send_changes(const CampaignStore& store, bool is_last);
  std::vector<const Finding*> changed_findings(const CampaignStore& store);
  std::vector<Path> changed_cases(const Path& corpus);

  Path folder_;
  Role role_;
  int64_t parcels_ = 0;
  Deadline next_sending_;
  std::map<std::string, Sent> sent_findings_;
  std::map<std::string, double> sent_runs_;  // Their seconds.
  std::map<Path, uintmax_t> sent_cases_;     // Their sizes.
};

}  // namespace tensorsift
