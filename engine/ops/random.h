// The random generator, Philox4x32-10. docs/operators.md says how operators use its words.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace tensorsift::engine {

// Restarts the global generator.
void seed(uint64_t key);

using PhiloxBlock = std::array<uint32_t, 4>;
PhiloxBlock philox(PhiloxBlock counter, uint64_t key);

// The first `count` words of a stream: the global generator's next one if `own_seed` is 0.
std::vector<uint64_t> draw_words(int64_t own_seed, int64_t count);

// The top `bits` bits of `word`, as a fraction in [0, 1).
double unit_fraction(uint64_t word, int bits);

}  // namespace tensorsift::engine
