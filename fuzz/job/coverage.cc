#include "fuzz/job/coverage.h"

#include <algorithm>
#include <cstring>

#include "base/shared_memory.h"

// The linker gathers the engine's counters between these.
extern "C" __attribute__((weak)) const uint8_t __start___sancov_cntrs[];
extern "C" __attribute__((weak)) const uint8_t __stop___sancov_cntrs[];

namespace tensorsift {
namespace {

// libFuzzer clears and scans all of them on every run.
__attribute__((section("__libfuzzer_extra_counters"), used)) std::array<uint8_t, 1 << 15>
    worker_counters;

}  // namespace

Coverage& Coverage::create() { return create_shared<Coverage>(); }

bool Coverage::add(size_t place) {
  const std::atomic_ref<uint8_t> flag(is_reached_[place]);
  if (flag.load(std::memory_order_relaxed) != 0 || flag.exchange(1) != 0) return false;
  ++size_;
  return true;
}

bool Coverage::add_reported(std::string_view words) {
  bool is_new = false;
  for_each_reported(words, [&](uint32_t id, uint8_t) { is_new |= add(id); });
  return is_new;
}

bool Coverage::add_own() {
  constexpr size_t kBlock = 32;
  constexpr std::array<uint8_t, kBlock> kZeros = {};
  const uint8_t* counters = __start___sancov_cntrs;
  const size_t count = std::min<size_t>(__stop___sancov_cntrs - counters, kIds);
  bool is_new = false;
  for (size_t start = 0; start < count; start += kBlock) {
    const size_t end = std::min(start + kBlock, count);
    if (end - start == kBlock && std::memcmp(counters + start, kZeros.data(), kBlock) == 0)
      continue;
    for (size_t i = start; i < end; ++i) is_new |= counters[i] != 0 && add(kIds + i);
  }
  return is_new;
}

void credit_to_libfuzzer(std::string_view words) {
  for_each_reported(words, [](uint32_t id, uint8_t count) {
    worker_counters[id % worker_counters.size()] |= count;
  });
}

}  // namespace tensorsift
