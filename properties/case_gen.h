// RapidCheck's view of cases: drawn by the campaign's generator, shrunk by the minimizer's passes.
#pragma once

#include <rapidcheck.h>

#include "properties/drawing.h"

namespace tensorsift {

// RapidCheck's size counts the turns from `first_turn`. `profile` must outlive the result.
rc::Gen<Drawn> case_gen(const Profile& profile, Draw draw, uint64_t first_turn = 0);

// Runs `property` on sizes 0 to `count` - 1, whatever RC_PARAMS says. Gives RapidCheck's message
// for the first that fails, once it is shrunk.
std::optional<std::string> first_counterexample(const std::function<void()>& property,
                                                uint64_t seed, int count);

}  // namespace tensorsift
