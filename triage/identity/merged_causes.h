// Whether findings of different campaigns have one cause, which neither campaign could ask.
#pragma once

#include "triage/identity/same_cause.h"
#include "triage/store/campaign_store.h"

namespace tensorsift {

FailingCase failing_case_of(const Finding& finding, const Case& test_case, bool is_compiled);

// Gives a target on which to run cases like that of a store's finding, or null.
using TargetFor = std::function<Target*(const Finding&, const CampaignStore&)>;

// "torch" for "torch:inductor", and an adapter's path for one of its stages.
std::string framework_of(const Finding& finding);

// The cause, among those of `store`, of a finding that arrives from `source`; empty if none. What
// `source` holds itself has been compared there. Asks for a target only if the cases do not decide.
std::string cause_in(const CampaignStore& store, const Finding& arrival,
                     const CampaignStore& source, const TargetFor& target_for);

// Puts two findings, and the variants of each, under the earlier of their causes.
void unite_causes(CampaignStore& store, const std::string& first_id, const std::string& second_id);

}  // namespace tensorsift
