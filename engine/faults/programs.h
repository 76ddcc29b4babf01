// Faults in recording, translating, optimizing and running programs.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

inline const Fault kUniqueIgnoresIsSorted{
    {.name = "unique-ignores-is-sorted",
     .description = "the translator always picks the sorted `unique` kernel",
     .reported = "PaddlePaddle/Paddle#58266",
     .stage = "ir"}};

}  // namespace tensorsift::engine::faults
