// Tries a program that may well be invalid, or ask for far too much, on the eager stage.
#pragma once

#include "targets/target.h"

namespace tensorsift {

struct Proposal {
  enum class Outcome : uint8_t {
    kRan,
    kRefused,   // A call raised an error that a compiler must not swallow.
    kUnusable,  // Its inputs or its backward pass raised, or it is too large or too slow.
    kCrashed,
    kLost,  // It hung, or outgrew the worker's memory.
  };

  Outcome outcome = Outcome::kUnusable;
  std::string why;
  std::vector<CallRecord> calls;  // With compact arrays.
  bool is_slow = false;           // Too slow to try many like it.

  bool has_cost_a_worker() const { return outcome >= Outcome::kCrashed; }
};

// If it `watches_the_clock`, what takes too long to be run a dozen times is unusable.
Proposal propose(Target& target, const Case& program, bool watches_the_clock);

}  // namespace tensorsift
