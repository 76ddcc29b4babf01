#include "fuzz/campaign/shard.h"

#include <absl/strings/numbers.h>

#include "base/user_error.h"

namespace tensorsift {

uint64_t Shard::seed_from(uint64_t seed) const {
  // Steps of 2^64 over the golden ratio never come close to each other. So no shard repeats
  // another's jobs, or a shard of a nearby seed, such as the next build's number.
  constexpr uint64_t kStride = 0x9E3779B97F4A7C15;
  return seed + kStride * (index - 1);
}

Shard parse_shard(const std::string& text) {
  Shard shard;
  if (text.empty()) return shard;
  const size_t slash = text.find('/');
  if (slash == std::string::npos || !absl::SimpleAtoi(text.substr(0, slash), &shard.index) ||
      !absl::SimpleAtoi(text.substr(slash + 1), &shard.count) || shard.index < 1 ||
      shard.index > shard.count) {
    throw UserError("--shard: '" + text + "' is not I/N with I from 1 to N, such as 2/4");
  }
  return shard;
}

}  // namespace tensorsift
