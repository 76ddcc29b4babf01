// Another version of the framework. What it does not get right either is no finding of a campaign,
// and is kept in campaign folders of its own. triage/README.md describes them.
#pragma once

#include <array>

#include "triage/baseline_target.h"
#include "triage/triage.h"

namespace tensorsift {

// Within a campaign folder: what is wrong in both versions, and what the baseline cannot run.
inline constexpr std::array<const char*, 2> kBaselineFolders = {"baseline/wrong-in-both",
                                                                "baseline/unsupported"};

class Baseline {
 public:
  Baseline(Target& target, CampaignStore& store, const std::string& python);
  ~Baseline();

  // Follows the replay of the store. Its findings that are no better in the baseline become known.
  void review_findings();
  BaselineTarget& target() { return baseline_; }
  // Of what the baseline does not get right.
  Triage& triage_of(InBaseline verdict);

  // {"version", "wrong_in_both", "unsupported"}; the last two count causes.
  Json summary() const;

 private:
  struct SideCampaign;

  Target& target_;
  CampaignStore& store_;
  BaselineTarget baseline_;
  std::array<std::unique_ptr<SideCampaign>, kBaselineFolders.size()> sides_;  // By InBaseline.
};

// The same summary, from the folders that a merge has left.
Json baseline_summary(const Path& campaign, const std::string& version);
// The summary for people: one sentence, without a line end.
std::string baseline_text(const Json& summary);

}  // namespace tensorsift
