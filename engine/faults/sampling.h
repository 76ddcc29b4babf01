// Faults in the random generator and its samplers.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

inline const Fault kSeedKeepsPosition{
    {.name = "seed-keeps-position",
     .description = "`seed` sets the generator's key but does not rewind it",
     .reported = "no single report; a generator with state that seeding forgets",
     .stage = "eager",
     .needs = "an earlier draw"}};

inline const Fault kRateTakenForScale{
    {.name = "rate-taken-for-scale",
     .description = "`exponential` multiplies by its rate instead of dividing by it",
     .reported = "no single report; NumPy's parameter is the scale, and Paddle's the rate",
     .stage = "eager"}};

}  // namespace tensorsift::engine::faults
