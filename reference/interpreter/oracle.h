// Says what each call of a case may do.
#pragma once

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

class Oracle {
 public:
  using Measure = std::function<std::optional<Evaluation>(const Case&, const EvaluationHooks&)>;

  // The reference, which computes it.
  Oracle(const Dialect& dialect) : dialect_(&dialect) {}
  // One that runs the case. Of the hooks it calls only `on_value`.
  Oracle(const Dialect& dialect, Measure measure)
      : dialect_(&dialect), measure_(std::move(measure)) {}

  const Dialect& dialect() const { return *dialect_; }
  bool measures() const { return measure_ != nullptr; }

  // Nothing if the case has no meaning to this oracle.
  std::optional<Evaluation> expect(const Case& test_case, const EvaluationHooks& hooks = {}) const {
    return measures() ? measure_(test_case, hooks) : try_evaluate(test_case, *dialect_, hooks);
  }

 private:
  const Dialect* dialect_;
  Measure measure_;
};

}  // namespace tensorsift
