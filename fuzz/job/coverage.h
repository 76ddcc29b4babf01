// What all the jobs of a run have reached, in memory that they share.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace tensorsift {

// A worker reports its coverage as words of (id << 8) | count.
template <typename Visit>
void for_each_reported(std::string_view words, const Visit& visit) {
  for (size_t offset = 0; offset + sizeof(uint32_t) <= words.size(); offset += sizeof(uint32_t)) {
    uint32_t word = 0;
    std::memcpy(&word, words.data() + offset, sizeof(word));
    visit(word >> 8, word & 0xFF);
  }
}

class Coverage {
 public:
  // A worker's edges lie below it, and those of this process from it on.
  static constexpr size_t kIds = 1 << 24;

  // Shared with the children of this process.
  static Coverage& create();

  // Those that a worker has reported, and those that the engine has run in this process since
  // libFuzzer last cleared its counters.
  static std::vector<uint32_t> edges_of_case(std::string_view reported);
  // Whether any of them is new.
  bool add_all(std::span<const uint32_t> edges);

  int64_t size() const { return size_; }

 private:
  bool add(size_t place);

  std::atomic<int64_t> size_ = 0;
  // A worker's ids, then our own counters. Fresh pages are zero, and most are never touched.
  std::array<uint8_t, 2 * kIds> is_reached_;
};

// Shows a worker's words to libFuzzer.
void credit_to_libfuzzer(std::string_view words);

}  // namespace tensorsift
