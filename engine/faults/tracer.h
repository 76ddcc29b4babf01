// Faults in the bytecode tracer.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

inline const Fault kSizeAsMethod{
    {.name = "size-as-method",
     .description = "the tracer takes the `size` property for a method",
     .reported = "PaddlePaddle/PaddleSOT#169",
     .stage = "traced"}};

}  // namespace tensorsift::engine::faults
