// From the values that an array has in eager's varied runs, how far another may lie from it.
#pragma once

#include "reference/judge/evidence.h"

namespace tensorsift {

// What the varied runs have seen of a program's operations.
struct ProgramTraits {
  bool rounds = true;         // Else it has one right answer, to the last bit.
  bool mixes = false;         // An element may depend on many others.
  bool either_zero = false;   // An operation leaves the sign of a zero open.
  bool flushes = false;       // Its dialect lets a subnormal number be taken for zero.
  int precision = 53;         // Of its narrowest float.
  int64_t most_elements = 0;  // Of an operation's result.
};

// Compact arrays of one shape.
struct Samples {
  const Array& eager;
  std::vector<const Array*> rounded;  // With each inexact result moved.
  const Array* wide = nullptr;        // In float64.
  bool is_gradient = false;
};

Spread spread_of(const Samples& samples, ProgramTraits traits);

Residue residue_of(const Samples& samples, const std::vector<Value>& arguments);

}  // namespace tensorsift
