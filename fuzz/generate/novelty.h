// How new a catalogue's statements are to a compiler. Most of its bugs need two things at once, so
// a call counts with each pair of its constants, dtypes, layouts, sizes and producers.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "reference/language/case.h"

namespace tensorsift {

class Novelty {
 public:
  using Pairs = std::vector<size_t>;

  // Of the program's statements from `first` on.
  static Pairs pairs_of(const Case& program, size_t first);

  // From 0 to 1.
  double of(const Pairs& pairs) const;
  // Also those that eager refuses, or they would stay the newest for ever.
  void note(const Pairs& pairs);

 private:
  absl::flat_hash_map<size_t, int> counts_;
};

}  // namespace tensorsift
