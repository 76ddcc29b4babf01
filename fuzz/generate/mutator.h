// Changes cases as trees. The result is always in the language of the profile's dialect.
#pragma once

#include "fuzz/generate/choices.h"
#include "fuzz/generate/profile.h"

namespace tensorsift {

// Both give a new case if no change of the old one is valid.
Case mutate(const Case& original, const Profile& profile, Choices& choices);
// The statements of `first`, then those of `second` working on what `first` computed.
Case cross(const Case& first, const Case& second, const Profile& profile, Choices& choices);

}  // namespace tensorsift
