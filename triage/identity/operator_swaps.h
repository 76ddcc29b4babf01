// A case with another operator in the place of one, whatever parameters that takes.
#pragma once

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

class OperatorSwaps {
 public:
  // The other settings are the defaults, and another category of dtype.
  enum class Settings : bool { kKept, kOther };

  // `test_case` is valid. Both must outlive this.
  OperatorSwaps(const Case& test_case, const Dialect& dialect);

  // Every use of `name` in the code becomes one of `other`, on the same operands as far as they
  // fit. A further operand is `scalar` if that is given, and else the first again. The
  // result need not be valid.
  std::optional<Case> with(const std::string& name, const Operator& other, Settings settings,
                           std::optional<int> scalar = std::nullopt) const;

 private:
  const Case& test_case_;
  const Dialect& dialect_;
  std::map<const Node*, Value> values_;
};

}  // namespace tensorsift
