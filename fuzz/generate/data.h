// Draws dtypes, shapes and values.
#pragma once

#include "fuzz/generate/choices.h"
#include "reference/language/value.h"

namespace tensorsift {

inline constexpr int64_t kMostElements = 300;

enum class ValueClass : uint8_t {
  kOrdinary,    // Of size about one, with every bit in use.
  kSmallWhole,  // Full of ties, and exact under arithmetic.
  kPositive,    // In the domain of logarithms and divisions.
  kUnit,        // Between -1 and 1.
  kWide,        // Of any magnitude.
  kSpecial,     // Zeros, infinities, NaN, limits and rounding edges.
  kSpecialNonzero,
  kSprinkled,  // Ordinary, with a few special ones.
};

ValueClass draw_value_class(Choices& choices);
// One that keeps gradients well defined.
ValueClass draw_smooth_class(Choices& choices);

// `allowed` is not empty.
DType draw_dtype(Choices& choices, DTypeSet allowed);
// Often just beyond a multiple of a vector width.
int64_t draw_extent(Choices& choices);
Shape draw_shape(Choices& choices, int64_t most_elements = kMostElements);
// A shape that broadcasts to `shape`, or rarely the other way round.
Shape draw_broadcastable(Choices& choices, const Shape& shape);

Array draw_array(Choices& choices, DType dtype, const Shape& shape, ValueClass value_class);
Array draw_indices(Choices& choices, const Shape& shape, int64_t extent);
Value draw_scalar(Choices& choices, Container container, DType dtype, ValueClass value_class);

}  // namespace tensorsift
