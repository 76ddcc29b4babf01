// One elementwise operator on long vectors: what it may give, and how far off it was.
#pragma once

#include "properties/sweeps/probe.h"

namespace tensorsift::sweeps {

using Positions = std::vector<int64_t>;

// What one stage made of a probe's elements.
struct Measure {
  int64_t judged = 0;
  int64_t uncompiled = 0;  // Of those judged: the stage fell back to eager.
  int64_t wrong = 0;
  int64_t refused = 0;
  int64_t not_run = 0;
  double worst_ulps = 0;
  int64_t worst_at = 0;
  std::string problem;  // Other than wrong elements, as "crash" or "float32, not int8".
};

class VectorProbe {
 public:
  // Nothing if the dialect promises nothing for `vectors`, which are equally long.
  static std::optional<VectorProbe> of(const Operator& row, const Dialect& dialect,
                                       const std::vector<Value>& vectors);

  const Operator& row() const { return *find_operator(whole_.expression.name); }
  const Array& allowed() const { return *allowed_.array; }
  const std::vector<double>& exact() const { return exact_; }
  // The elements that have a promised value, and the rest in groups of like operands.
  const Positions& defined() const { return defined_; }
  const std::vector<Positions>& undefined() const { return undefined_; }
  // An element whose operands are all 1, which nothing that takes the dtype should refuse.
  int64_t plainest() const;

  Probe part(const Positions& positions) const;
  Value allowed(const Positions& positions) const;
  // "0.5", or "(3, -7)".
  std::string input_text(int64_t position) const;

  // Adds `result`, of the allowed dtype and with an element for each position, to `measure`. Gives
  // the wrong element with the largest error, among those that no earlier stage got wrong.
  std::optional<int64_t> compare(const Array& result, const Positions& positions, Measure& measure);

 private:
  void find_exact_values(const std::vector<Value>& arguments);
  void separate_undefined();

  Probe whole_;
  Value allowed_;
  std::vector<double> exact_;
  std::vector<bool> has_finite_input_;
  std::vector<bool> was_wrong_;
  Positions defined_;
  std::vector<Positions> undefined_;
};

}  // namespace tensorsift::sweeps
