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

bool Coverage::add_all(std::span<const uint32_t> edges) {
  bool is_new = false;
  for (const uint32_t edge : edges) is_new |= add(edge);
  return is_new;
}

std::vector<uint32_t> Coverage::edges_of_case(std::string_view reported) {
  constexpr size_t kBlock = 32;
  constexpr std::array<uint8_t, kBlock> kZeros = {};
  std::vector<uint32_t> edges;
  for_each_reported(reported, [&edges](uint32_t id, uint8_t) { edges.push_back(id); });
  const uint8_t* counters = __start___sancov_cntrs;
  const size_t count = std::min<size_t>(__stop___sancov_cntrs - counters, kIds);
  for (size_t start = 0; start < count; start += kBlock) {
    const size_t end = std::min(start + kBlock, count);
    if (end - start == kBlock && std::memcmp(counters + start, kZeros.data(), kBlock) == 0)
      continue;
    for (size_t i = start; i < end; ++i) {
      if (counters[i] != 0) edges.push_back(kIds + i);
    }
  }
  return edges;
}

void credit_to_libfuzzer(std::string_view words) {
  for_each_reported(words, [](uint32_t id, uint8_t count) {
    worker_counters[id % worker_counters.size()] |= count;
  });
}

}  // namespace tensorsift
