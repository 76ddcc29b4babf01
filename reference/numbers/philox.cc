#include "reference/numbers/philox.h"

namespace tensorsift {

std::array<uint32_t, 4> philox(std::array<uint32_t, 4> counter, std::array<uint32_t, 2> key) {
  constexpr int kRounds = 10;
  constexpr std::array<uint64_t, 2> kMultipliers = {0xD2511F53, 0xCD9E8D57};
  constexpr std::array<uint32_t, 2> kKeySteps = {0x9E3779B9, 0xBB67AE85};
  for (int round = 0; round < kRounds; ++round) {
    const std::array<uint32_t, 4> before = counter;
    // Each pair is mixed with the product of the other pair's first word.
    for (std::size_t pair = 0; pair < 2; ++pair) {
      const uint64_t product = kMultipliers[1 - pair] * before[2 - 2 * pair];
      counter[2 * pair] = static_cast<uint32_t>(product >> 32) ^ before[2 * pair + 1] ^ key[pair];
      counter[2 * pair + 1] = static_cast<uint32_t>(product);
      key[pair] += kKeySteps[pair];
    }
  }
  return counter;
}

uint64_t Stream::word(uint64_t index) const {
  const auto part = [](uint64_t x, int which) { return static_cast<uint32_t>(x >> (32 * which)); };
  const std::array<uint32_t, 4> block =
      philox({part(index / 2, 0), part(index / 2, 1), part(number, 0), part(number, 1)},
             {part(seed, 0), part(seed, 1)});
  const uint64_t first = 2 * (index % 2);
  return block[first] + (uint64_t{block[first + 1]} << 32);
}

}  // namespace tensorsift
