// Writes new cases. Every one is in the language of the profile's dialect.
#pragma once

#include "fuzz/generate/case_builder.h"

namespace tensorsift {

// A snippet or an op program, as the profile asks, with its later calls.
Case generate(const Profile& profile, Choices& choices);

// An op program with one call, that raises nothing: fit to be packed with others.
Case generate_program(const Profile& profile, Choices& choices);
// One application of `row` to `dtype`, mostly on long tensors of special values, with one call.
// Nothing if none was found, as when the framework is known to refuse it.
std::optional<Case> generate_single(const Profile& profile, Choices& choices, const Operator& row,
                                    DType dtype);

// Limits the draft to what an op program may hold.
void restrict_to_program(Draft& draft);
// A case that runs alone costs time for each element, and few bugs need many.
void maybe_keep_small(Draft& draft);
// Adds about `count` statements of the kinds that the draft allows, or up to the profile's length.
void add_statements(Draft& draft, size_t count);
// Ends the draft, and gives the case its later calls and options.
Case complete(Draft& draft);

}  // namespace tensorsift
