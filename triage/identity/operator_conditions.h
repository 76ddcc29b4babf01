// Finds which other operators fail in the place of one, and whether it is a condition at all.
#pragma once

#include "triage/identity/widening.h"

namespace tensorsift {

void vary_operator(Widening& widening, const Operator& row);

}  // namespace tensorsift
