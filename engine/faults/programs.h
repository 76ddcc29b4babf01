// Faults in recording, translating, optimizing and running programs.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

// The defects of Paddle's translator.

inline const Fault kPixelUnshuffleLacksDefinition{
    {.name = "pixel-unshuffle-lacks-definition",
     .description = "the legacy `pixel_unshuffle` has no definition to be translated to",
     .reported = "PaddlePaddle/Paddle#57521",
     .stage = "ir"}};

inline const Fault kDpsgdLacksInferMeta{
    {.name = "dpsgd-lacks-infer-meta",
     .description = "`dpsgd` has no infer-meta in the IR, so its result is taken to be empty",
     .reported = "PaddlePaddle/Paddle#57826",
     .stage = "ir"}};

inline const Fault kExponentialLosesLambda{
    {.name = "exponential-loses-lambda",
     .description = "the translator seeks `lambda` under its new name, so equal generator states "
                    "give other values",
     .reported = "PaddlePaddle/Paddle#58266",
     .stage = "ir"}};

inline const Fault kFrobeniusNormAxisStaysAttribute{
    {.name = "frobenius-norm-axis-stays-attribute",
     .description =
         "`frobenius_norm` is defined with an integer-array operand but is given an attribute",
     .reported = "PaddlePaddle/Paddle#57942",
     .stage = "ir"}};

inline const Fault kRawDeclarationTakenAsDType{
    {.name = "raw-declaration-taken-as-dtype",
     .description =
         "the translator trusts the RAW declaration of `randint`'s result, not its dtype attribute",
     .reported = "PaddlePaddle/Paddle#58295",
     .stage = "ir"}};

inline const Fault kRepeatsTensorIgnored{
    {.name = "repeats-tensor-ignored",
     .description = "the translator ignores the tensor form of `repeat_interleave`'s repeats",
     .reported = "PaddlePaddle/Paddle#58379",
     .stage = "ir"}};

inline const Fault kFeedDeclaredFloat32{
    {.name = "feed-declared-float32",
     .description =
         "the translator declares float64 feeds as float32; only the legacy executor copes",
     .reported = "PaddlePaddle/Paddle#58379",
     .stage = "ir"}};

inline const Fault kSeedKernelKeyIsInt64{
    {.name = "seed-kernel-key-is-int64",
     .description = "`seed` is lowered with the dtype of its attribute, for which it has no kernel",
     .reported = "PaddlePaddle/Paddle#58552",
     .stage = "ir"}};

inline const Fault kMomentumAxisSoughtAsAttribute{
    {.name = "momentum-axis-sought-as-attribute",
     .description =
         "lowering seeks `sparse_momentum`'s axis among the attributes, and takes the default",
     .reported = "PaddlePaddle/Paddle#58536",
     .stage = "ir",
     .needs = "axis 1"}};

inline const Fault kImagHasExtraOutput{
    {.name = "imag-has-extra-output",
     .description = "the translator gives `imag` one result more than its definition has",
     .reported = "PaddlePaddle/Paddle#58266",
     .stage = "ir"}};

inline const Fault kCombineMovesRepeatedOperand{
    {.name = "combine-moves-repeated-operand",
     .description =
         "`combine` moves a tensor at its last use, and the operator crashes on a second mention",
     .reported = "PaddlePaddle/Paddle#58266",
     .stage = "ir",
     .needs = "one tensor twice in a list, and not used later"}};

inline const Fault kUniqueIgnoresIsSorted{
    {.name = "unique-ignores-is-sorted",
     .description = "the translator always picks the sorted `unique` kernel",
     .reported = "PaddlePaddle/Paddle#58266",
     .stage = "ir"}};

inline const Fault kShapeOnlyInputNotFed{
    {.name = "shape-only-input-not-fed",
     .description =
         "an input whose data `uniform_random_batch_size_like` never reads is left without a value",
     .reported = "PaddlePaddle/Paddle#58904",
     .stage = "ir"}};

inline const Fault kInsertedScalarsAreFloat32{
    {.name = "inserted-scalars-are-float32",
     .description = "the constants inserted for mutable attributes pass through float32",
     .reported = "no single report; seen in the source of Paddle's translator",
     .stage = "ir",
     .needs = "a scalar that float32 cannot hold, with a 32-bit integer or 64-bit tensor"}};

// Recording, the legacy executor and translation.

inline const Fault kListSlotSortsVariables{
    {.name = "list-slot-sorts-variables",
     .description = "the recorder keeps the variables of a list slot in the order of their names",
     .reported = "no single report; an ordered list kept as a set",
     .stage = "legacy",
     .needs = "a list whose tensors are not in the order in which they were made"}};

inline const Fault kFetchCopiesStridedView{
    {.name = "fetch-copies-strided-view",
     .description = "the legacy executor copies a result that is not contiguous, so it no longer "
                    "shares storage",
     .reported = "no single report; aliasing of results lost in a compiled program",
     .stage = "legacy"}};

inline const Fault kSelectedRowsKeepsLastDuplicate{
    {.name = "selected-rows-keeps-last-duplicate",
     .description = "merging SelectedRows overwrites a repeated row instead of adding to it",
     .reported = "no single report; duplicate indices not accumulated",
     .stage = "legacy",
     .needs = "a row that is listed twice"}};

inline const Fault kOverwrittenVariableGetsNewBuffer{
    {.name = "overwritten-variable-gets-new-buffer",
     .description = "the translator gives an overwritten temporary a buffer of its own, so its "
                    "aliases go stale",
     .reported = "pytorch/pytorch#195422",
     .stage = "ir",
     .needs = "a write to a view, or to a temporary that has one"}};

// The passes.

inline const Fault kFoldDropsFloatPlusZero{
    {.name = "fold-drops-float-plus-zero",
     .description = "`x + 0` is simplified to `x` for floats too, which keeps a negative zero",
     .reported = "pytorch/pytorch#189799",
     .stage = "ir",
     .pass = "fold",
     .needs = "a negative zero, and the scalar 0"}};

inline const Fault kFoldReturnsOperandOfNoOp{
    {.name = "fold-returns-operand-of-no-op",
     .description = "an operation that changes nothing is dropped although its result is returned",
     .reported = "pytorch/pytorch#197893",
     .stage = "ir",
     .pass = "fold"}};

inline const Fault kFoldDropsCloneOfWrittenTensor{
    {.name = "fold-drops-clone-of-written-tensor",
     .description = "a copy is dropped although its source is written before the copy is read",
     .reported = "pytorch/pytorch#197829",
     .stage = "ir",
     .pass = "fold",
     .needs = "a copy, a write to its source, then a use of the copy"}};

inline const Fault kFoldComputesInFloat32{
    {.name = "fold-computes-in-float32",
     .description = "folded float64 arithmetic is rounded to float32",
     .reported = "no single report; constant folding in the wrong dtype",
     .stage = "ir",
     .pass = "fold",
     .needs = "an elementwise operator on a float64 tensor that the program creates"}};

inline const Fault kFoldSharesResultBetweenCalls{
    {.name = "fold-shares-result-between-calls",
     .description =
         "a folded tensor is not copied for each run, so a write to it outlasts the call",
     .reported = "pytorch/TensorRT#4466",
     .stage = "ir",
     .pass = "fold",
     .needs = "a write to a tensor that the program creates, and a later call"}};

inline const Fault kFoldEvaluatesRandom{
    {.name = "fold-evaluates-random",
     .description =
         "a random operator with constant operands is folded, so every call gives the same values",
     .reported = "apple/coremltools#2732",
     .stage = "ir",
     .pass = "fold",
     .needs = "a later call, or an earlier draw"}};

inline const Fault kFoldSwapsConstantsForever{
    {.name = "fold-swaps-constants-forever",
     .description =
         "the rule that moves a constant to the right never ends if both operands are constant",
     .reported = "no single report; rewrite rules that do not converge",
     .stage = "ir",
     .pass = "fold",
     .needs = "a sum or product of two constants, one of them a created tensor"}};

inline const Fault kFoldCommutesSubtraction{
    {.name = "fold-commutes-subtraction",
     .description =
         "the rule that moves a constant to the right takes `sub` too, so `2 - x` is `x - 2`",
     .reported = "no single report; an operator wrongly taken to commute",
     .stage = "ir",
     .pass = "fold"}};

inline const Fault kCseIgnoresWrites{
    {.name = "cse-ignores-writes",
     .description =
         "an operation is reused although its operand was written through an alias in between",
     .reported = "no single report; a pass that sees values but not storage",
     .stage = "ir",
     .pass = "cse",
     .needs = "one operation twice, and a write through a view between them"}};

inline const Fault kCseIgnoresFlags{
    {.name = "cse-ignores-flags",
     .description = "operations that differ only in a bool attribute are merged",
     .reported = "no single report; an attribute left out of a comparison",
     .stage = "ir",
     .pass = "cse",
     .needs = "one operator twice on one tensor, with a flag changed"}};

inline const Fault kCseMergesSignedZeros{
    {.name = "cse-merges-signed-zeros",
     .description = "the constants 0.0 and -0.0 are merged",
     .reported = "no single report; floats compared by value, as in pytorch/pytorch#192604",
     .stage = "ir",
     .pass = "cse",
     .needs = "both zeros as scalars in one program"}};

inline const Fault kCseMergesReturnedResults{
    {.name = "cse-merges-returned-results",
     .description =
         "two equal results are merged although both are returned, so they share storage",
     .reported = "no single report; aliasing of results changed by a pass",
     .stage = "ir",
     .pass = "cse",
     .needs = "one operation twice, and both results returned"}};

inline const Fault kCseMergesDraws{
    {.name = "cse-merges-draws",
     .description = "two random operations with equal operands are merged into one draw",
     .reported = "no single report; a random operator taken to be pure",
     .stage = "ir",
     .pass = "cse",
     .needs = "one random operation twice, and at most one of them returned"}};

inline const Fault kDceDropsWriteThroughView{
    {.name = "dce-drops-write-through-view",
     .description =
         "a write is dropped if its own result is unused, although an alias would show it",
     .reported = "no single report; a pass that sees values but not storage",
     .stage = "ir",
     .pass = "dce",
     .needs = "a view, and a write that only the other of the two shows"}};

inline const Fault kFusionKeepsIntegersWide{
    {.name = "fusion-keeps-integers-wide",
     .description = "a fused chain does not wrap its intermediates to their integer dtype",
     .reported = "no single report; an overflow assumed away, as in tensorflow/tensorflow#118178",
     .stage = "ir",
     .pass = "fuse",
     .needs = "a narrow integer that overflows, then a comparison, division or wider result"}};

inline const Fault kFusionTilesBroadcastOperand{
    {.name = "fusion-tiles-broadcast-operand",
     .description = "a fused chain repeats a broadcast operand as a whole, which is right only for "
                    "leading dims",
     .reported = "no single report; broadcasting by flat index",
     .stage = "ir",
     .pass = "fuse",
     .needs = "two elementwise operators, and an operand broadcast along a later dim"}};

inline const Fault kFusionSkipsTail{
    {.name = "fusion-skips-tail",
     .description = "a fused chain leaves out a last, partial block after whole ones",
     .reported = "no single report; the tail of a blocked loop",
     .stage = "ir",
     .pass = "fuse",
     .needs = "two elementwise operators on more than 256 elements"}};

inline const Fault kFusionMovesReadPastWrite{
    {.name = "fusion-moves-read-past-write",
     .description = "a fused chain is moved past a write to one of its operands",
     .reported = "pytorch/pytorch#198101",
     .stage = "ir",
     .pass = "fuse",
     .needs = "an elementwise operator, then a write to its operand"}};

inline const Fault kFusionExpandsZeroDimOperand{
    {.name = "fusion-expands-zero-dim-operand",
     .description = "a fused chain broadcasts a 0-d operand first, so it counts fully in promotion",
     .reported = "no single report; promotion changed by fusion",
     .stage = "ir",
     .pass = "fuse",
     .needs = "two elementwise operators, and a 0-d operand of a wider dtype whose value the "
              "narrower cannot hold"}};

}  // namespace tensorsift::engine::faults
