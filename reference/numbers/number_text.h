// Numbers as text that reads back to the same bits.
#pragma once

#include <string>

#include "reference/numbers/interval.h"

namespace tensorsift {

// The shortest text from which Python's int() or float(), then rounding to `dtype`, gives `x`.
std::string number_text(Wide x, DType dtype);
// For people: "9.0", "[0.5, 0.75]", "[1.0, inf] or nan".
std::string interval_text(const Interval& x, DType dtype);

}  // namespace tensorsift
