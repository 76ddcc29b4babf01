// Picks parents by the rare edges that only several statements reach.
//
// libFuzzer's corpus is mostly one case for each kernel and dtype, which the sweep of single
// operators reaches anyway. Mutants of those seldom come near a compiler's rewrites or guards.
#pragma once

#include "fuzz/generate/choices.h"
#include "reference/language/case.h"

namespace tensorsift {

class RareParents {
 public:
  // Hears of each case that ran well.
  void note(const Case& test_case, std::span<const uint32_t> edges);
  // Null if there is none yet.
  std::shared_ptr<const Case> pick(Choices& choices);

 private:
  // For a worker's edges, and then for this process's. An engine has fewer of each.
  static constexpr size_t kPlacesPerProcess = 1 << 16;

  // Small, as thousands are touched for each case.
  struct Edge {
    uint32_t uses = 0;  // Cases that reached it, and times that it was picked.
    uint16_t size_of_parent = 0;
    bool is_shallow = false;
  };

  std::vector<Edge> edges_ = std::vector<Edge>(2 * kPlacesPerProcess);
  std::vector<std::shared_ptr<const Case>> parents_{edges_.size()};
  std::vector<uint32_t> deep_;
  int64_t cases_ = 0;
};

}  // namespace tensorsift
