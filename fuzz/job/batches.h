// Work for real frameworks that coverage does not guide: a sweep over every operator and dtype,
// and random programs, many to a compilation.
#pragma once

#include "fuzz/generate/choices.h"
#include "fuzz/job/case_runner.h"

namespace tensorsift {

// Goes through every operator and dtype in a random order, again and again.
class Sweep {
 public:
  // If it `opens_with_float32`, the first round has each operator only once.
  Sweep(const Profile& profile, Choices& choices, bool opens_with_float32 = false);
  // One case with `calls` calls.
  Case next(size_t calls);

 private:
  const Profile& profile_;
  Choices& choices_;
  bool takes_float32_;
  std::vector<std::pair<const Operator*, DType>> remaining_;
};

class Batches {
 public:
  Batches(CaseRunner& runner, uint64_t seed);

  // A few hundredths of a second of cases, on the eager stage alone.
  void run_eager();
  // Whether any of the target's last stages is to get packs.
  bool has_packs() const;
  // One pack on each of those stages.
  void run_packed();

 private:
  bool takes_packs(const Stage& stage) const;
  size_t calls_per_pack() const;
  // A program for the pack that starts with `first`, which is null for a new pack.
  Case next_member(const Case* first);

  CaseRunner& runner_;
  SeededChoices choices_;
  Sweep eager_sweep_;
  Sweep packed_sweep_;
  int64_t packs_ = 0;
};

}  // namespace tensorsift
