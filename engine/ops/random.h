// The random generator, Philox4x32-10. engine/ops/README.md says how operators use its words.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "engine/core/dtype.h"
#include "engine/core/host_device.h"

namespace tensorsift::engine {

// Restarts the global generator.
void seed(uint64_t key);

struct RandomStream {
  uint64_t key = 0;
  uint64_t number = 0;
};

// The global generator's next stream if `own_seed` is 0.
RandomStream take_stream(int64_t own_seed);
// The first `count` words of that stream.
std::vector<uint64_t> draw_words(int64_t own_seed, int64_t count);

// How many bits of a word make a fraction that this float dtype holds exactly.
int significand_bits(DType dtype);

using PhiloxBlock = std::array<uint32_t, 4>;

TENSORSIFT_HOST_DEVICE inline uint32_t low_half(uint64_t x) { return static_cast<uint32_t>(x); }
TENSORSIFT_HOST_DEVICE inline uint32_t high_half(uint64_t x) { return low_half(x >> 32); }

TENSORSIFT_HOST_DEVICE inline PhiloxBlock philox(PhiloxBlock counter, uint64_t key) {
  uint32_t key0 = low_half(key);
  uint32_t key1 = high_half(key);
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * counter[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * counter[2];
    counter = {high_half(second) ^ counter[1] ^ key0, low_half(second),
               high_half(first) ^ counter[3] ^ key1, low_half(first)};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return counter;
}

TENSORSIFT_HOST_DEVICE inline uint64_t word_at(const RandomStream& stream, uint64_t position) {
  const uint64_t block = position / 2;
  const PhiloxBlock bits =
      philox({low_half(block), high_half(block), low_half(stream.number), high_half(stream.number)},
             stream.key);
  return position % 2 == 0 ? uint64_t{bits[1]} << 32 | bits[0] : uint64_t{bits[3]} << 32 | bits[2];
}

// The top `bits` bits of `word`, as a fraction in [0, 1).
TENSORSIFT_HOST_DEVICE inline double unit_fraction(uint64_t word, int bits) {
  return std::ldexp(static_cast<double>(word >> (64 - bits)), -bits);
}

// -log(1 - fraction), by the series of atanh. The logarithms of two maths libraries differ in the
// last bit, whereas every device must draw the same numbers.
TENSORSIFT_HOST_DEVICE inline double unit_exponential(double fraction) {
  double rest = 1 - fraction;
  int doublings = 0;
  for (; rest < 0.7 && rest > 0; rest *= 2) ++doublings;
  const double excess = rest - 1;
  const double ratio = excess / (2 + excess);
  double tail = 0;
  for (int odd = 25; odd > 1; odd -= 2) tail = (tail + 2.0 / odd) * (ratio * ratio);
  return doublings * std::numbers::ln2 - (excess - ratio * (excess - tail));
}

}  // namespace tensorsift::engine
