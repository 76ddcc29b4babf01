// Faults in the CUDA backend, and in where programs place its kernels.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

inline const Fault kScanMissesBarrier{
    {.name = "scan-misses-barrier",
     .description = "the threads of a scan read the running totals without waiting for them",
     .reported = "no single report; a missing __syncthreads",
     .stage = "eager",
     .needs = "on a GPU, a row longer than one warp of 32 threads",
     .device = "cuda"}};

inline const Fault kGridDropsTail{
    {.name = "grid-drops-tail",
     .description = "the number of blocks of an elementwise kernel is rounded down",
     .reported = "no single report; count / threads for a grid",
     .stage = "eager",
     .needs = "more than 128 elements, and no multiple of 128",
     .device = "cuda"}};

inline const Fault kGridOverrunsTail{
    {.name = "grid-overruns-tail",
     .description = "the spare threads of an elementwise kernel's last block run too, and trap",
     .reported = "no single report; a missing bounds check",
     .stage = "eager",
     .needs = "more than 128 elements, and no multiple of 128",
     .device = "cuda"}};

inline const Fault kExpUsesFastMath{
    {.name = "exp-uses-fast-math",
     .description = "float32 `exp` is the intrinsic __expf, whose error grows with its argument",
     .reported = "no single report; --use_fast_math",
     .stage = "eager",
     .needs = "an argument of magnitude 10 to 88",
     .device = "cuda"}};

inline const Fault kDeviceIgnoresStride{
    {.name = "device-ignores-stride",
     .description = "an elementwise operand whose dims merge into one is taken to be contiguous",
     .reported = "no single report; an ignored stride",
     .stage = "eager",
     .needs = "a column, a diagonal or a slice with a step",
     .device = "cuda"}};

inline const Fault kDeviceWriteKeepsHostCopy{
    {.name = "device-write-keeps-host-copy",
     .description = "after a kernel writes a tensor, the host still reads its own earlier copy",
     .reported = "no single report; a missing copy back from the device",
     .stage = "eager",
     .needs = "a write to an argument",
     .device = "cuda"}};

inline const Fault kUniqueRawPlacedOnDevice{
    {.name = "unique-raw-placed-on-device",
     .description = "lowering pins the sorted `unique` to the CPU instead of the unsorted one, "
                    "which then gets the device's sorted kernel",
     .reported = "PaddlePaddle/Paddle#58266",
     .stage = "ir",
     .needs = "`unique` with is_sorted=False, of values that are out of order",
     .device = "cuda"}};

}  // namespace tensorsift::engine::faults
