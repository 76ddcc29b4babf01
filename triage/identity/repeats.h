// Recognises a hit as an earlier finding, which spares its minimizing.
#pragma once

#include "triage/store/campaign_store.h"

namespace tensorsift {

// A finding with the same error, or one whose pattern is all that the hit consists of. Unless the
// failure's stage is known to be the first that diverges, its ancestors' findings count too.
const Finding* obvious_repeat(const CampaignStore& store, const Target& target,
                              const Failure& failure, const Pattern& pattern, bool stage_is_first);

// A finding whose operators are in the case, where the reference's values remove the divergence.
const Finding* explained_by(const CampaignStore& store, Target& target, const Case& test_case,
                            const Evaluation& evaluation, const Failure& failure);

}  // namespace tensorsift
