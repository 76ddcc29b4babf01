// Which operators a backend declines, learnt from the programs that it declines as a whole.
#pragma once

#include <array>
#include <atomic>
#include <span>
#include <vector>

#include "catalogue/catalogue.h"
#include "reference/interpreter/evaluation.h"

namespace tensorsift {

// How often an operator that is avoided is tried all the same, as the blame may be wrong.
inline constexpr int kDeclinedPercent = 2;

// A campaign's jobs share it. An operator is a row of the reference, or an entry of the catalogue.
class Declines {
 public:
  using Operators = std::vector<size_t>;

  static size_t of_row(const Operator& row) { return &row - all_operators().data(); }
  static size_t of_entry(size_t position) { return kMostOperators + position; }
  static Operators of(std::span<const Application> uses);

  void note(const Operators& operators, bool was_declined);
  bool is_avoided(size_t which) const;
  // Whether a program is likely enough to be declined that it should not end a pack.
  bool is_doubtful(const Operators& operators) const;
  // The declined programs that have it. None once a program with it has run.
  int count(size_t which) const;

 private:
  struct Record {
    std::atomic<bool> has_run = false;
    std::atomic<int> programs = 0;
    std::atomic<int> blame = 0;
  };

  std::array<Record, kMostOperators + Catalogue::kMostEntries> records_;
  std::atomic<int64_t> programs_ = 0;
  std::atomic<int64_t> declined_ = 0;
};

}  // namespace tensorsift
