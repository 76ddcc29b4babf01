// Faults in automatic differentiation.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

inline const Fault kAcosGradientSign{{.name = "acos-gradient-sign",
                                      .description = "the gradient of `acos` is that of `asin`",
                                      .reported = "no single report; a wrong derivative formula",
                                      .stage = "eager"}};

inline const Fault kBroadcastGradientNotSummed{
    {.name = "broadcast-gradient-not-summed",
     .description = "a gradient is not summed over an axis that was broadcast from an extent of 1",
     .reported = "deeplearning4j/nd4j#2424",
     .stage = "eager",
     .needs = "operands of one rank, with an extent of 1 against a longer one"}};

inline const Fault kGatherGradientOverwrites{
    {.name = "gather-gradient-overwrites",
     .description =
         "`gather` keeps only the last gradient of an element that it read several times",
     .reported = "pytorch/pytorch#1631",
     .stage = "eager",
     .needs = "a repeated index"}};

inline const Fault kProdGradientDividesByZero{
    {.name = "prod-gradient-divides-by-zero",
     .description = "the gradient of `prod` is the product over the element, so NaN at a zero",
     .reported = "corpus/oneflow/prod-gradient-at-zero-is-nan.py",
     .stage = "eager",
     .needs = "a zero among the factors"}};

inline const Fault kSortGradientNotInverted{
    {.name = "sort-gradient-not-inverted",
     .description =
         "the gradient of `sort` is permuted by the sorting order instead of its inverse",
     .reported = "no single report; a gather where a scatter belongs",
     .stage = "eager",
     .needs = "an order that is not its own inverse, and an uneven cotangent"}};

inline const Fault kSharedValueGradientOverwritten{
    {.name = "shared-value-gradient-overwritten",
     .description = "an intermediate value that is used twice keeps the gradient of one use",
     .reported = "no single report; a gradient that is not accumulated",
     .stage = "eager",
     .needs = "a computed value with two uses"}};

inline const Fault kSavedValueOverwritten{
    {.name = "saved-value-overwritten",
     .description =
         "values are saved for the backward pass without a copy, so later writes change them",
     .reported = "linkedin/Liger-Kernel#273",
     .stage = "eager",
     .needs = "an in-place write to a value that a gradient reads"}};

inline const Fault kBackwardProgramDropsAttribute{
    {.name = "backward-program-drops-attribute",
     .description = "in a backward program, `leaky_relu_grad` gets the default slope",
     .reported = "no single report; an attribute that is not passed on to the gradient operator",
     .stage = "legacy"}};

inline const Fault kStaleSavedValues{
    {.name = "stale-saved-values",
     .description = "a cached backward program is fed the values that its first call saved",
     .reported = "no single report; state that a compiled function keeps from an earlier call",
     .stage = "legacy",
     .needs = "a later call with the same types and other values"}};

}  // namespace tensorsift::engine::faults
