// One operator's part of the promotion table.
#pragma once

#include "properties/sweeps/grid.h"

namespace tensorsift::sweeps {

struct Operand {
  enum class Kind : uint8_t { kTensor, kZeroDim, kPythonScalar, kNumpyScalar };  // Plainest first.

  Kind kind;
  DType dtype;

  bool is_scalar() const { return kind >= Kind::kPythonScalar; }
  auto operator<=>(const Operand&) const = default;
};

// The left operand and the right one.
using Operands = std::array<Operand, 2>;
// It lacks the pairs of two scalars.
using PromotionCells = std::map<Operands, Cell*>;

// Has a column for each of `operands` that is a tensor, and one row for all those that act alike.
Table promotion_table(const PromotionCells& cells, const std::vector<Operand>& operands,
                      const std::string& eager);

}  // namespace tensorsift::sweeps
