// The random generator of engine/ops/README.md.
#pragma once

#include <array>
#include <cstdint>

namespace tensorsift {

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
std::array<uint32_t, 4> philox(std::array<uint32_t, 4> counter, std::array<uint32_t, 2> key);

// The 64-bit words that one run of an operator may use.
struct Stream {
  uint64_t seed = 0;
  uint64_t number = 0;

  uint64_t word(uint64_t index) const;
};

struct GlobalGenerator {
  Stream next;
  // Whether the framework promises these very words. If not, only ranges are known.
  bool is_promised = false;
};

}  // namespace tensorsift
