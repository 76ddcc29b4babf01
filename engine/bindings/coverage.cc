#include "engine/bindings/coverage.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace tensorsift::engine {
namespace {

// The linker gathers all counters of one binary into a single range.
uint8_t* counters = nullptr;
size_t counter_count = 0;

}  // namespace

std::vector<uint32_t> take_coverage() {
  constexpr size_t kBlock = 32;
  constexpr uint8_t kZeros[kBlock] = {};
  std::vector<uint32_t> words;
  words.reserve(2048);
  for (size_t start = 0; start < counter_count; start += kBlock) {
    const size_t end = std::min(start + kBlock, counter_count);
    if (end - start == kBlock && std::memcmp(counters + start, kZeros, kBlock) == 0) continue;
    for (size_t i = start; i < end; ++i) {
      if (counters[i] != 0) words.push_back(i << 8 | counters[i]);
    }
  }
  // Cleared last: growing `words` may itself run instrumented library code.
  std::fill_n(counters, counter_count, 0);
  return words;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses these names.
extern "C" void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end) {
  counters = begin;
  counter_count = end - begin;
}

// Addresses serve only to symbolize counters, which nothing here does.
extern "C" void __sanitizer_cov_pcs_init(const uintptr_t*, const uintptr_t*) {}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tensorsift::engine
