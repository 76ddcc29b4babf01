// The kernels of a sweep, which work on one slice of it at a time.
#pragma once

#include "cuda/kernels/view.h"
#include "cuda/sweeps/formulas.h"

namespace tensorsift::cuda {

// Each input has a 32-bit number. Its high bits are its group: the sign and exponent of a float32,
// or those of two float16. Its low bits are the fractions.
struct Slice {
  bool takes_pairs;
  int first_group;
  int groups;
  int taken_bits;   // Of each group, 2^taken_bits inputs are taken.
  uint32_t stride;  // Odd, so that no input is taken twice.

  TENSORSIFT_HOST_DEVICE int fraction_bits() const { return takes_pairs ? 20 : 23; }
  TENSORSIFT_HOST_DEVICE int64_t size() const { return int64_t{groups} << taken_bits; }

  TENSORSIFT_HOST_DEVICE uint32_t number_of(int64_t element) const {
    const uint32_t group = first_group + (element >> taken_bits);
    const uint32_t place = element & ((1 << taken_bits) - 1);
    return group << fraction_bits() | (place * stride & ((1U << fraction_bits()) - 1));
  }
};

// The bits of operand 0 or 1 of a pair.
TENSORSIFT_HOST_DEVICE inline uint16_t half_bits(uint32_t number, int operand) {
  return (number >> (26 - 6 * operand) & 0x3f) << 10 | (number >> (10 - 10 * operand) & 0x3ff);
}

// Not by the engine's conversion, which is under test.
TENSORSIFT_HOST_DEVICE inline double half_value(uint16_t bits) {
  const int exponent = bits >> 10 & 0x1f;
  const int fraction = bits & 0x3ff;
  const double size = exponent == 0x1f ? (fraction == 0 ? HUGE_VAL : NAN)
                      : exponent == 0  ? fraction * 0x1p-24
                                       : (0x400 + fraction) * 0x1p-25 * (1 << exponent);
  return std::copysign(size, bits >> 15 == 0 ? 1.0 : -1.0);
}

TENSORSIFT_HOST_DEVICE inline double operand_value(const Slice& slice, uint32_t number,
                                                   int operand) {
  if (slice.takes_pairs) return half_value(half_bits(number, operand));
  float value;
  memcpy(&value, &number, sizeof value);
  return operand == 0 ? value : 0;
}

// An error in the high half, so that the greatest key is the worst, and then the first of equals.
struct WorstKey {
  uint32_t inverted_element;
  float ulps;
};

struct WriteInputs {
  Slice slice;
  View x;
  View y;  // Only for pairs.
};

// `lanes` threads share a group. `keys` and `counts` have an int64 for each group of the sweep.
struct MeasureErrors {
  Slice slice;
  Formula formula;
  int lanes;
  View results;
  View keys;
  View counts;
};

// Copies the result that each group's key names to `worst`, as a float64.
struct KeepWorstResults {
  Slice slice;
  View results;
  View keys;
  View worst;
};

}  // namespace tensorsift::cuda
