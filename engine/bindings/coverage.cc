#include "engine/bindings/coverage.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

namespace tensorsift::engine {
namespace {

// The linker gathers all counters of one binary into a single range.
uint8_t* counters = nullptr;
size_t counter_count = 0;

}  // namespace

std::vector<uint32_t> take_coverage() {
  static_assert(std::endian::native == std::endian::little);
  std::vector<uint32_t> words;
  words.reserve(4096);
  // Most counters are zero, so they are read eight at a time.
  for (size_t start = 0; start < counter_count; start += sizeof(uint64_t)) {
    uint64_t eight = 0;
    if (start + sizeof eight <= counter_count) {
      std::memcpy(&eight, counters + start, sizeof eight);
    } else {
      std::memcpy(&eight, counters + start, counter_count - start);
    }
    while (eight != 0) {
      const int shift = std::countr_zero(eight) & ~7;
      words.push_back((start + shift / 8) << 8 | (eight >> shift & 0xff));
      eight &= ~(uint64_t{0xff} << shift);
    }
  }
  std::fill_n(counters, counter_count, 0);
  return words;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the compiler chooses this name.
extern "C" void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end) {
  counters = begin;
  counter_count = end - begin;
}

}  // namespace tensorsift::engine
