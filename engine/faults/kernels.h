// Faults in kernels and their dtype rules.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

inline const Fault kSumSkipsTail{
    {.name = "sum-skips-tail",
     .description = "the vectorized sum leaves out the elements after its last full packet",
     .reported = "like OpenNMT/CTranslate2#351",
     .stage = "eager",
     .needs = "more than 16 terms, and no multiple of 16"}};

inline const Fault kVectorExtremeDropsNan{
    {.name = "vector-extreme-drops-nan",
     .description = "the vectorized part of `amax` and `amin` skips NaN; their tail does not",
     .reported = "like Oneflow-Inc/oneflow#10448",
     .stage = "eager",
     .needs = "a NaN among 16 or more elements"}};

inline const Fault kZeroDimNeverPromotes{
    {.name = "zero-dim-never-promotes",
     .description = "a 0-d tensor takes the other tensor's dtype even if its category is higher",
     .reported = "no single report; promotion, as in corpus/oneflow",
     .stage = "eager",
     .needs = "a 0-d operand of a higher category"}};

inline const Fault kCatKeepsFirstDType{{.name = "cat-keeps-first-dtype",
                                        .description = "`cat` does not promote its parts",
                                        .reported = "no single report; promotion of mixed dtypes",
                                        .stage = "eager"}};

inline const Fault kNegSubtractsFromZero{
    {.name = "neg-subtracts-from-zero",
     .description = "`-x` is computed as `0 - x`, which gives +0 for +0",
     .reported = "no single report; a lost sign of zero, as in corpus/paddle",
     .stage = "eager",
     .needs = "a float +0"}};

inline const Fault kFloorDivideRoundsFirst{
    {.name = "floor-divide-rounds-first",
     .description = "float `//` floors the rounded quotient, so 1.0 // 0.1 is 10",
     .reported = "pytorch/pytorch#197895",
     .stage = "eager",
     .needs = "a quotient that rounds up to a whole number, or an infinity"}};

inline const Fault kIntegerFloorDivideTruncates{
    {.name = "integer-floor-divide-truncates",
     .description = "integer `//` rounds toward zero, so 1 // -18 is 0",
     .reported = "no single report; a quotient that truncates, as in corpus/oneflow",
     .stage = "eager",
     .needs = "integers of opposite signs that do not divide"}};

inline const Fault kIntegerFmaxRounds{
    {.name = "integer-fmax-rounds",
     .description = "integer `fmax` goes through float32",
     .reported = "no single report; integers through float32, as in corpus/paddle",
     .stage = "eager",
     .needs = "an integer of more than 24 significant bits"}};

inline const Fault kNarrowIgnoresOffset{
    {.name = "narrow-ignores-offset",
     .description = "`narrow` counts from the start of the storage, not of the view",
     .reported = "no single report; an ignored storage offset, as in corpus/paddle",
     .stage = "eager",
     .needs = "a view that starts inside its storage"}};

inline const Fault kArgmaxInStorageOrder{
    {.name = "argmax-in-storage-order",
     .description = "`argmax` and `argmin` of a whole tensor count in the order of its storage",
     .reported = "pytorch/pytorch#183082",
     .stage = "eager",
     .needs = "a transposed view"}};

inline const Fault kCopyWithinStorageSkipped{
    {.name = "copy-within-storage-skipped",
     .description = "a write from a like view of the same storage is taken for `x[...] = x`",
     .reported = "nv-legate/cupynumeric#16",
     .stage = "eager",
     .needs = "two views of one tensor that differ only in where they start"}};

inline const Fault kOverlappingCopyStreams{
    {.name = "overlapping-copy-streams",
     .description = "`x[1:] = x[:-1]` reads elements that it has already overwritten",
     .reported = "like pytorch/pytorch#197829",
     .stage = "eager",
     .needs = "a source that partly overlaps its target"}};

inline const Fault kFlattenCopiesZeroDim{
    {.name = "flatten-copies-zero-dim",
     .description = "`flatten` of a 0-d tensor is a copy, not a view",
     .reported = "no single report; a view that copies, as in corpus/paddle",
     .stage = "eager",
     .needs = "a 0-d tensor"}};

inline const Fault kEmptyReductionIsZero{
    {.name = "empty-reduction-is-zero",
     .description = "a reduction of no elements gives zero, also for `prod`, `all` and `mean`",
     .reported = "no single report; empty tensors",
     .stage = "eager",
     .needs = "an empty tensor"}};

inline const Fault kCumsumAccumulatesInHalf{
    {.name = "cumsum-accumulates-in-half",
     .description = "`cumsum` keeps the running total of both 16-bit floats in float16",
     .reported = "like pytorch/pytorch#197089",
     .stage = "eager",
     .needs = "bfloat16 values outside the range of float16"}};

inline const Fault kInPlaceSkipsCastCheck{
    {.name = "in-place-skips-cast-check",
     .description = "an in-place operator stores a float in an integer tensor instead of raising",
     .reported = "no single report; a missing error",
     .stage = "eager"}};

inline const Fault kLowestByMinusOneTraps{
    {.name = "lowest-by-minus-one-traps",
     .description = "dividing the lowest int64 by -1 is a SIGFPE",
     .reported = "pytorch/pytorch#184406",
     .stage = "eager",
     .needs = "the lowest int64 and -1 in one place"}};

inline const Fault kGcdOfLowestHangs{
    {.name = "gcd-of-lowest-hangs",
     .description = "`gcd` and `lcm` of the lowest int64 never end",
     .reported = "jax-ml/jax#40840",
     .stage = "eager",
     .needs = "the lowest int64"}};

inline const Fault kTriangleSpansBatch{
    {.name = "triangle-spans-batch",
     .description = "`tril` and `triu` count rows through the whole batch, not in each matrix",
     .reported = "no single report; a batch taken for one tall matrix",
     .stage = "eager",
     .needs = "a batch of two or more matrices"}};

inline const Fault kDescendingSortReversesTies{
    {.name = "descending-sort-reverses-ties",
     .description = "a descending sort is the ascending one backwards, so ties lose their order",
     .reported = "no single report; a sort that is not stable",
     .stage = "eager",
     .needs = "equal elements, in a descending `argsort` or `topk`"}};

inline const Fault kVarianceCancels{
    {.name = "variance-cancels",
     .description = "`var` and `std` subtract the squared mean from the mean square",
     .reported = "no single report; cancellation in a one-pass variance",
     .stage = "eager",
     .needs = "a mean that is large against the spread"}};

}  // namespace tensorsift::engine::faults
