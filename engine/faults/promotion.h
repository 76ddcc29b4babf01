// Faults in how two tensors agree on a dtype.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

inline const Fault kFloatsKeepLeftDType{
    {.name = "floats-keep-left-dtype",
     .description = "a binary operator on two float tensors keeps the left one's dtype",
     .reported = "PaddlePaddle/Paddle#63842",
     .stage = "eager"}};

}  // namespace tensorsift::engine::faults
