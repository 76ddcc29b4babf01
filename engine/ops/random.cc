#include "engine/ops/random.h"

#include <cmath>

namespace tensorsift::engine {
namespace {

struct Stream {
  uint64_t key = 0;
  uint64_t number = 0;
};

Stream next_global_stream;

uint32_t low_half(uint64_t x) { return static_cast<uint32_t>(x); }
uint32_t high_half(uint64_t x) { return static_cast<uint32_t>(x >> 32); }

}  // namespace

void seed(uint64_t key) { next_global_stream = {key, 0}; }

PhiloxBlock philox(PhiloxBlock counter, uint64_t key) {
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

std::vector<uint64_t> draw_words(int64_t own_seed, int64_t count) {
  const Stream stream =
      own_seed != 0 ? Stream{static_cast<uint64_t>(own_seed), 0} : next_global_stream;
  if (own_seed == 0) ++next_global_stream.number;
  std::vector<uint64_t> words;
  words.reserve(count + 1);
  for (uint64_t block = 0; std::ssize(words) < count; ++block) {
    const PhiloxBlock bits = philox(
        {low_half(block), high_half(block), low_half(stream.number), high_half(stream.number)},
        stream.key);
    words.push_back(uint64_t{bits[1]} << 32 | bits[0]);
    words.push_back(uint64_t{bits[3]} << 32 | bits[2]);
  }
  words.resize(count);
  return words;
}

double unit_fraction(uint64_t word, int bits) {
  return std::ldexp(static_cast<double>(word >> (64 - bits)), -bits);
}

}  // namespace tensorsift::engine
