// Adds one campaign folder to another. triage/store/README.md gives the rules.
#pragma once

#include "triage/store/campaign_store.h"

namespace tensorsift {

// Gives a target on which to run the case of a store's finding, or null.
using TargetFor = std::function<Target*(const Finding&, const CampaignStore&)>;

// Only reads `source`, and changes nothing when it is done a second time. Gives the ids of the
// findings that `store` lacked, or had in another state.
std::vector<std::string> merge_into(CampaignStore& store, const CampaignStore& source,
                                    const TargetFor& target_for);

// The part of that for what a campaign has set aside: hits that wait or were not confirmed, and
// what is no better in a baseline.
void merge_leftovers(const Path& campaign, const Path& source, const TargetFor& target_for);

// The finished files in and below a folder, relative to it and in order. None if it is missing.
std::vector<Path> files_under(const Path& folder);
// Copies them, in place of any of the same name.
void copy_files(const Path& from, const Path& to);

}  // namespace tensorsift
