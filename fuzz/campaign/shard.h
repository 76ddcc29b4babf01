// One of several campaigns that share a seed, each on a machine of its own.
#pragma once

#include <cstdint>
#include <string>

namespace tensorsift {

struct Shard {
  int index = 1;  // From 1 to `count`.
  int count = 1;

  // What this shard draws its cases from. Shard 1 is the plain campaign with that seed.
  uint64_t seed_from(uint64_t seed) const;
  std::string text() const { return std::to_string(index) + "/" + std::to_string(count); }
};

// "I/N", or nothing for the only shard. Throws UserError.
Shard parse_shard(const std::string& text);

}  // namespace tensorsift
