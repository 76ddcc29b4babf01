// Reverse-mode differentiation of scalar steps. Every operator is written in such steps, so each
// gets its gradient with no rule of its own.
#pragma once

#include <vector>

#include "reference/numbers/interval.h"

namespace tensorsift {

class Tape {
 public:
  // Starts a node for `value`, a step done in `dtype`, and marks `value` with it.
  void track(Interval& value, DType dtype);
  // Says that the latest node depends on the tracked `input`, with this partial derivative.
  void depend(const Interval& input, const Interval& partial);

  void seed(const Interval& output, Wide cotangent);
  void backpropagate();
  Interval gradient_of(const Interval& input) const;

 private:
  struct Edge {
    int32_t input;
    Interval partial;
  };
  struct Step {
    size_t first_edge;
    DType dtype;
    bool tame;
    Interval total;      // The sum of what has flowed back so far.
    Wide magnitude = 0;  // The sum of those terms' magnitudes, which bounds the rounding error.
    int terms = 0;
  };

  static void accumulate(Step& step, const Interval& term);
  static Interval adjoint(const Step& step);

  std::vector<Step> steps_;
  std::vector<Edge> edges_;
};

}  // namespace tensorsift
