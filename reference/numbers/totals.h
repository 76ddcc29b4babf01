// Sums and products that hold for any order and grouping, built up one number at a time.
#pragma once

#include "reference/numbers/real.h"

namespace tensorsift {

// It notes no derivative; `sum` does.
class RunningSum {
 public:
  explicit RunningSum(const Arithmetic& in) : in_(in) {}
  void add(const Real& term);
  Real total() const;

 private:
  const Arithmetic& in_;
  Interval exact_;
  int64_t count_ = 0;
  // What the positive terms and the negative ones may each come to.
  Wide positive_ = 0;
  Wide negative_ = 0;
  // The largest power of two that divides every term, or 0 once a term is a range.
  Wide quantum_ = kInfinity;
};

class RunningProduct {
 public:
  explicit RunningProduct(const Arithmetic& in) : result_(in(1)) {}
  void add(const Real& factor);
  Real total() const;

 private:
  Real result_;
  int64_t count_ = 0;
  // The largest and the smallest partial product of any order.
  Wide largest_ = 1;
  Wide smallest_ = 1;
};

}  // namespace tensorsift
