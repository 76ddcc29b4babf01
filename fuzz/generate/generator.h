// Writes new cases. Every one is in the language of the profile's dialect.
#pragma once

#include "fuzz/generate/case_builder.h"

namespace tensorsift {

// A snippet or an op program, as the profile asks, with its later calls.
Case generate(const Profile& profile, Choices& choices);
// The same for a caller that evaluates it anyway, and drops the few that have no meaning as a
// whole.
Case propose(const Profile& profile, Choices& choices);

// An op program with one call, that raises nothing: fit to be packed with others.
Case generate_program(const Profile& profile, Choices& choices);
// One application of `row` to `dtype`, mostly on long tensors of special values, with one call.
// Nothing if none was found, as when the framework is known to refuse it.
std::optional<Case> generate_single(const Profile& profile, Choices& choices, const Operator& row,
                                    DType dtype);

// Limits the builder to what an op program may hold.
void restrict_to_program(CaseBuilder& builder);
// A case that runs alone costs time for each element, and few bugs need many.
void maybe_keep_small(CaseBuilder& builder);
// Adds about `count` statements of the kinds that the builder allows, or up to the profile's
// length.
void add_statements(CaseBuilder& builder, size_t count);
// Ends the builder, and gives the case its later calls and options.
Case complete(CaseBuilder& builder);

}  // namespace tensorsift
