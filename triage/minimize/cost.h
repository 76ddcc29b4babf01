// What makes one case simpler than another. Every reduction lowers this, so minimizing ends.
#pragma once

#include <compare>

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

// Compared in this order.
struct Cost {
  // Loops, branches, lists of tensors and the like. A longer case without one shows that the bug
  // does not need it.
  int constructs = 0;
  int statements = 0;
  int calls = 0;
  // Each choice that is not the plainest: a dtype, an operator, a form, a kind of scalar. Reducing
  // these brings the hits of one cause to one signature.
  int complexity = 0;
  int64_t elements = 0;
  int nodes = 0;
  int64_t odd_values = 0;
  int64_t long_numbers = 0;  // Counted only in a case with opaque nodes.

  auto operator<=>(const Cost&) const = default;
};

Cost cost_of(const Case& test_case, const Evaluation& evaluation);

// From the plainest. Any other costs more than these.
inline constexpr std::array kPlainDTypes = {DType::kFloat32, DType::kInt64,     DType::kInt32,
                                            DType::kFloat64, DType::kComplex64, DType::kFloat16};
inline constexpr std::array<std::string_view, 6> kPlainOperators = {"add", "neg", "sum",
                                                                    "mul", "sin", "lt"};

}  // namespace tensorsift
