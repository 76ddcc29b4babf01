// True values, against which errors are measured. They never decide what is allowed: the middle of
// an enclosure will not do only because a formula that cancels may leave it far from the truth.
#pragma once

#include "reference/operators/operator.h"

namespace tensorsift::sweeps {

// Takes the operator's arguments in order. Far more accurate than float32, the widest result here.
using ExactFunction = double (*)(std::span<const double> arguments);

// Null for an operator that gives integers or bools on the swept dtypes.
ExactFunction exact_function(const Operator& row);

// In units of the gap between numbers of `dtype` at `exact`. An infinity counts as the power of two
// above the largest number, and NaN is infinitely far from all but NaN.
double error_in_ulps(double actual, double exact, DType dtype);

}  // namespace tensorsift::sweeps
