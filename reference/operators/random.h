// What one run of a random operator draws.
#pragma once

#include "reference/operators/families.h"

namespace tensorsift {

class Draws {
 public:
  // Takes the global generator's next stream if `seed` is 0.
  Draws(const Invocation& call, int64_t seed);

  // Draw number `index`, or every value that it may have if the generator is not promised.
  // In [0, 1), and a multiple of 2^-bits.
  Interval fraction(int64_t index, int bits) const;
  // In [low, high).
  Interval integer(int64_t index, int64_t low, int64_t high) const;
  // Standard normal. It uses the first two words.
  Interval normal() const;

  bool are_known() const { return are_known_; }
  // Marks a result whose values are unknown as being the same at every stage.
  Value repeatable(Array result) const;

 private:
  Stream stream_;
  bool are_known_;
};

inline const Parameter kSeed = {"seed", Role::kSeed, Value::integer(0)};

}  // namespace tensorsift
