// The rows of the operator table, by family, and the vocabulary in which they are written.
#pragma once

#include "reference/numbers/functions.h"
#include "reference/operators/invocation.h"

namespace tensorsift {

using Rows = std::vector<Operator>;
using In = const Real&;

inline const Parameter kX = {"x", Role::kTensor};
inline const Parameter kDim = {"dim", Role::kDim};
inline const Parameter kKeepDim = {"keepdim", Role::kFlag, Value::boolean(false)};
inline const std::vector<Parameter> kOperands = {{"x", Role::kOperand}, {"y", Role::kOperand}};
inline const std::vector<Parameter> kPeers = {kX, {"y", Role::kPeer}};

Rows arithmetic_operators();
Rows division_operators();
Rows bitwise_operators();
Rows comparison_operators();
Rows unary_operators();
Rows activation_operators();
Rows reduction_operators();
Rows scan_operators();
Rows sorting_operators();
Rows view_operators();
Rows layout_operators();
Rows indexing_operators();
Rows creation_operators();
Rows linear_algebra_operators();
Rows neural_network_operators();
Rows norm_operators();
Rows sparse_operators();
Rows random_operators();
Rows optimizer_operators();

}  // namespace tensorsift
