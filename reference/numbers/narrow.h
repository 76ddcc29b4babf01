// The quick path: float32 and the 16-bit floats run the same arithmetic on doubles, as Wide is
// slow to load and store. Ends then move out by at most 2^-29 of a float32's last place.
#pragma once

#include <optional>

#include "reference/numbers/interval.h"

namespace tensorsift {

using Narrow = Enclosure<double>;

inline bool has_quick_path(DType dtype) { return dtype == DType::kFloat32 || is_half(dtype); }

// Whether no product of three such numbers, nor its rounding error, leaves the range of a double.
inline bool is_moderate(double x) { return std::abs(x) < 0x1p300 && std::abs(x) > 0x1p-300; }

// Doubles that enclose `x`. Nothing if an end is finite, not zero and not moderate.
inline std::optional<Narrow> narrowed(const Interval& x) {
  constexpr double kStep = 0x1.0000000000001p-53;  // Just over half a last place.
  double low = x.low;
  double high = x.high;
  const bool fits = (is_moderate(low) || (x.low == low && (low == 0 || std::isinf(low)))) &&
                    (is_moderate(high) || (x.high == high && (high == 0 || std::isinf(high))));
  if (!fits) return std::nullopt;
  if (low > x.low) low -= std::abs(low) * kStep;
  if (high < x.high) high += std::abs(high) * kStep;
  return Narrow{low, high, x.has_numbers, x.may_be_nan};
}

}  // namespace tensorsift
