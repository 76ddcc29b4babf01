// Draws the later calls of a case, on which stale guards and caches show.
#pragma once

#include "fuzz/generate/choices.h"
#include "fuzz/generate/profile.h"

namespace tensorsift {

// Adds calls until there are `count`, each with new values in the tensors of the first. A compiler
// needs no second compilation for them.
void add_calls_with_new_values(Case& test_case, size_t count, const Profile& profile,
                               Choices& choices);

// Calls with equal arguments count as one. Small tensors have few values to draw from.
int64_t count_distinct_calls(const Case& test_case);

// Adds up to `count` calls, each of which differs from the one before it in one thing: a value, the
// sign of a zero, a type, a dtype, an extent, the strides, or an overlap.
void add_varied_calls(Case& test_case, size_t count, const Profile& profile, Choices& choices);

// A scalar that a cache might mistake for this one: its negative, its successor, its equal in
// another type.
Value neighbour_of(Choices& choices, const Value& scalar);

}  // namespace tensorsift
