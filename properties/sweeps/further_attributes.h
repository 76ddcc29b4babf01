// Attributes of which the reference knows nothing. Only the eager stage can say what they give.
#pragma once

#include "properties/property.h"

namespace tensorsift::sweeps {

// Compares each tracer with eager on the public attributes of `tensor` that need no argument, and
// on reading the dialect's methods without calling them. Adds to the outcome's cases and note.
void compare_further_attributes(const CheckContext& context, const Value& tensor, Outcome& outcome);

}  // namespace tensorsift::sweeps
