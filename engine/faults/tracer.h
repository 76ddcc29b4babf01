// Faults in the bytecode tracer.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

// Attributes and operators.

inline const Fault kSizeAsMethod{
    {.name = "size-as-method",
     .description = "the tracer takes the `size` property for a method",
     .reported = "PaddlePaddle/PaddleSOT#169",
     .stage = "traced"}};

inline const Fault kSizeAsTensor{
    {.name = "size-as-tensor",
     .description = "traced `size` gives a 0-d tensor instead of an int",
     .reported = "no single report; `size` is a tensor on Paddle's static values",
     .stage = "traced"}};

inline const Fault kNumelFoldedToInt{
    {.name = "numel-folded-to-int",
     .description = "traced `numel()` gives an int instead of a 0-d tensor",
     .reported = "no single report; Paddle's SOT folds it so",
     .stage = "traced"}};

inline const Fault kPlusEqualsMutates{
    {.name = "plus-equals-mutates",
     .description = "traced `x += y` writes to the caller's tensor instead of rebinding",
     .reported = "no single report; frameworks differ on `+=` (PaddlePaddle/Paddle#52217)",
     .stage = "traced"}};

inline const Fault kMissingAttributeEscapes{
    {.name = "missing-attribute-escapes",
     .description =
         "a tensor's missing attribute is an error of the tracer, which `except` cannot catch",
     .reported = "pytorch/pytorch#174166",
     .stage = "traced"}};

inline const Fault kLoopMissesAppended{{.name = "loop-misses-appended",
                                        .description = "a traced loop goes over a copy of its list",
                                        .reported = "pytorch/pytorch#175855",
                                        .stage = "traced",
                                        .needs = "a list that changes during a loop over it"}};

inline const Fault kDefaultsBoundBackwards{
    {.name = "defaults-bound-backwards",
     .description = "a function's positional defaults are matched to its parameters in reverse",
     .reported = "no single report; arguments bound wrongly",
     .stage = "traced"}};

// Guards.

inline const Fault kGuardIgnoresDType{{.name = "guard-ignores-dtype",
                                       .description = "guards leave out a tensor's dtype",
                                       .reported = "no single report; a stale guard",
                                       .stage = "traced",
                                       .needs = "a later call with another dtype"}};

inline const Fault kGuardIgnoresExtents{
    {.name = "guard-ignores-extents",
     .description = "guards compare a tensor's rank but not its extents",
     .reported = "no single report; a stale guard",
     .stage = "traced",
     .needs = "a later call with another shape of the same rank"}};

inline const Fault kGuardIgnoresSignOfZero{
    {.name = "guard-ignores-sign-of-zero",
     .description = "guards compare floats with `==`, so -0.0 passes for 0.0",
     .reported = "pytorch/pytorch#192604",
     .stage = "traced",
     .needs = "a later call with the other zero"}};

inline const Fault kGuardTakesBoolForInt{
    {.name = "guard-takes-bool-for-int",
     .description = "guards test for int with `isinstance`, so True passes for 1",
     .reported = "no single report; a stale guard",
     .stage = "traced",
     .needs = "a later call with an equal number of the other type"}};

inline const Fault kGuardIgnoresListGrowth{
    {.name = "guard-ignores-list-growth",
     .description = "guards check only as many items of a list as it had when traced",
     .reported = "no single report; a stale guard",
     .stage = "traced",
     .needs = "a later call with a longer list"}};

inline const Fault kGuardIgnoresAliasing{
    {.name = "guard-ignores-aliasing",
     .description = "guards leave out which tensors are one and the same",
     .reported = "pytorch/pytorch#111562",
     .stage = "traced",
     .needs = "a later call whose arguments alias differently"}};

inline const Fault kStaleGlobal{
    {.name = "stale-global",
     .description = "a global number is taken for a constant and not guarded",
     .reported = "no single report; a stale guard",
     .stage = "traced",
     .needs = "a later call after the global has changed"}};

inline const Fault kStaleCell{
    {.name = "stale-cell",
     .description = "a closure's number is taken for a constant and not guarded",
     .reported = "no single report; a stale guard",
     .stage = "traced",
     .needs = "a later call, and a cell that outlives a trace"}};

// Side effects.

inline const Fault kLostListAppend{
    {.name = "lost-list-append",
     .description = "a list counts as unchanged if its old items are, so appends are not replayed",
     .reported = "no single report; a lost side effect",
     .stage = "traced"}};

inline const Fault kLostDictOverwrite{
    {.name = "lost-dict-overwrite",
     .description = "a dict counts as unchanged if its size is, so overwrites are not replayed",
     .reported = "no single report; a lost side effect",
     .stage = "traced"}};

inline const Fault kLostAttributeWrite{
    {.name = "lost-attribute-write",
     .description = "writes to an object's attributes are not replayed",
     .reported = "no single report; a lost side effect",
     .stage = "traced"}};

inline const Fault kLostGlobalWrite{
    {.name = "lost-global-write",
     .description = "an inlined function's writes to globals are not replayed",
     .reported = "no single report; a lost side effect",
     .stage = "traced",
     .needs = "a write made by a callee"}};

inline const Fault kLostNonlocalWrite{
    {.name = "lost-nonlocal-write",
     .description = "an inlined function gets copies of its cells",
     .reported = "pytorch/pytorch#138112",
     .stage = "traced",
     .needs = "a `nonlocal` write, then a read"}};

inline const Fault kFailedInlineKept{
    {.name = "failed-inline-kept",
     .description =
         "a call that cannot be inlined is not rolled back, so its first effects happen twice",
     .reported = "no single report; a side effect made twice",
     .stage = "traced",
     .needs = "a callee with a side effect and then a graph break"}};

inline const Fault kSharedListRebuiltTwice{
    {.name = "shared-list-rebuilt-twice",
     .description = "a list made in a trace is rebuilt once for each reference to it",
     .reported = "no single report; an object's identity lost at the end of a trace",
     .stage = "traced",
     .needs = "a new list with two references that outlive the trace"}};

// Graph breaks.

inline const Fault kResumeInWrongBranch{
    {.name = "resume-in-wrong-branch",
     .description = "the two arms of a branch on a tensor share one list of traces",
     .reported = "no single report; a wrong resume",
     .stage = "traced",
     .needs = "a later call that takes the other arm"}};

inline const Fault kResumeKeepsOldItem{
    {.name = "resume-keeps-old-item",
     .description = "numbers on the stack at a resume point are not guarded",
     .reported = "no single report; a stale number, as in pytorch/pytorch#194976",
     .stage = "traced",
     .needs = "a later call in which `.item()` gives another value"}};

inline const Fault kResumeWithStaleLocal{
    {.name = "resume-with-stale-local",
     .description = "at a break, a local that held a tensor already is not updated",
     .reported = "no single report; a wrong resume",
     .stage = "traced",
     .needs = "an assignment to a bound local, then a graph break"}};

inline const Fault kResumeRestartsLoop{{.name = "resume-restarts-loop",
                                        .description = "an iterator loses its position at a break",
                                        .reported = "no single report; a wrong resume",
                                        .stage = "traced",
                                        .needs = "a graph break inside a loop"}};

inline const Fault kBreakSkipsHandler{
    {.name = "break-skips-handler",
     .description = "an exception from the instruction at a break ignores the enclosing `try`",
     .reported = "no single report; a lost exception handler",
     .stage = "traced",
     .needs = "a graph break that raises inside `try`"}};

inline const Fault kLivenessIgnoresHandlers{
    {.name = "liveness-ignores-handlers",
     .description = "a local that only an `except` block reads counts as dead",
     .reported = "no single report; an exception edge left out of a data-flow analysis",
     .stage = "traced",
     .needs = "a local that only a handler reads, and a graph break that raises"}};

inline const Fault kResumeDereferencesNull{
    {.name = "resume-dereferences-null",
     .description = "a resume point crashes on the null that a pending call keeps on the stack",
     .reported = "no single report; nulls at graph breaks, as in pytorch/pytorch#124095",
     .stage = "traced",
     .needs = "a graph break among another call's operands"}};

inline const Fault kResumeWithoutProgress{
    {.name = "resume-without-progress",
     .description =
         "a resumed trace with no operators is skipped together with its break, for ever",
     .reported = "no single report; a hang",
     .stage = "traced",
     .needs = "two graph breaks with no operator between them"}};

}  // namespace tensorsift::engine::faults
