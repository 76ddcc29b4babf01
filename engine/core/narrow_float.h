#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "engine/core/host_device.h"

namespace tensorsift::engine {

// A 16-bit IEEE-style float, for storage only. It rounds once, to nearest even, from any source.
template <int kFractionBits>
class NarrowFloat {
 public:
  NarrowFloat() = default;
  TENSORSIFT_HOST_DEVICE explicit NarrowFloat(double value)
      : bits_((std::signbit(value) ? kSign : 0) | encode(std::abs(value))) {}
  TENSORSIFT_HOST_DEVICE explicit NarrowFloat(int64_t value)
      : NarrowFloat(with_sticky_bit(value)) {}

  TENSORSIFT_HOST_DEVICE float widen() const {
    const int magnitude = bits_ & ~kSign;
    const int field = std::max(magnitude >> kFractionBits, 1);
    float value = std::numeric_limits<float>::quiet_NaN();
    if (magnitude == kInfinity) value = std::numeric_limits<float>::infinity();
    if (magnitude < kInfinity) {
      const int significand = magnitude - ((field - 1) << kFractionBits);
      value = std::ldexp(static_cast<float>(significand), field - kBias - kFractionBits);
    }
    return (bits_ & kSign) != 0 ? -value : value;
  }

 private:
  static constexpr int kSign = 0x8000;
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  static constexpr int kInfinity = (2 * kBias + 1) << kFractionBits;

  TENSORSIFT_HOST_DEVICE static int encode(double magnitude) {
    if (std::isnan(magnitude)) return kInfinity | (1 << (kFractionBits - 1));
    if (magnitude == 0) return 0;
    const int exponent = std::max(std::ilogb(magnitude), 1 - kBias);
    if (exponent > kBias) return kInfinity;
    const double significand = std::nearbyint(std::ldexp(magnitude, kFractionBits - exponent));
    // The leading one, and any carry out of rounding, add themselves to the exponent field.
    return ((exponent + kBias - 1) << kFractionBits) + static_cast<int>(significand);
  }

  // An exact double that rounds as `value` would: low bits collapse into one that breaks ties.
  TENSORSIFT_HOST_DEVICE static double with_sticky_bit(int64_t value) {
    constexpr int64_t kExactLimit = int64_t{1} << 53;
    constexpr int64_t kLowBits = 0xfff;
    const bool inexact = (value > kExactLimit || value < -kExactLimit) && (value & kLowBits) != 0;
    return static_cast<double>(inexact ? (value & ~kLowBits) | 0x800 : value);
  }

  uint16_t bits_;
};

using Float16 = NarrowFloat<10>;
using BFloat16 = NarrowFloat<7>;

}  // namespace tensorsift::engine
