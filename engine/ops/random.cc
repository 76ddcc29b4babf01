#include "engine/ops/random.h"

#include "engine/faults/sampling.h"

namespace tensorsift::engine {
namespace {

RandomStream next_global_stream;

}  // namespace

void seed(uint64_t key) {
  next_global_stream = {key, faults::kSeedKeepsPosition.is_on() ? next_global_stream.number : 0};
}

RandomStream take_stream(int64_t own_seed) {
  const RandomStream stream =
      own_seed != 0 ? RandomStream{static_cast<uint64_t>(own_seed), 0} : next_global_stream;
  if (own_seed == 0) ++next_global_stream.number;
  return stream;
}

std::vector<uint64_t> draw_words(int64_t own_seed, int64_t count) {
  const RandomStream stream = take_stream(own_seed);
  std::vector<uint64_t> words(count);
  for (int64_t i = 0; i < count; ++i) words[i] = word_at(stream, i);
  return words;
}

int significand_bits(DType dtype) {
  if (dtype == DType::kBFloat16) return 8;
  return dtype == DType::kFloat16 ? 11 : dtype == DType::kFloat32 ? 24 : 53;
}

}  // namespace tensorsift::engine
