// Draws the expressions of snippets. None has side effects.
#pragma once

#include "fuzz/generate/operands.h"

namespace tensorsift {

inline Node binary(std::string name, Node x, Node y) {
  return {Node::Kind::kApply, std::move(name), {std::move(x), std::move(y)}, Form::kOperator};
}
inline Node attribute(Node base, std::string name) {
  return {Node::Kind::kAttribute, std::move(name), {std::move(base)}};
}
inline Node call_of(Node callee, std::vector<Node> arguments = {}) {
  arguments.insert(arguments.begin(), std::move(callee));
  return Node::of(Node::Kind::kCall, std::move(arguments));
}

// The name of a binary operator that Python spells with a symbol.
std::string draw_symbol(CaseBuilder& builder, bool may_compare);
// An attribute of a tensor, read or called. With `misused`, the wrong way round or a missing one.
Node draw_attribute(CaseBuilder& builder, bool misused);
// A Python or NumPy number: a variable, a size, an element of a tensor, or arithmetic on those.
Node draw_number(CaseBuilder& builder, int depth = 2);
// A tensor of one element that depends on data.
Node draw_element(CaseBuilder& builder);
// `data_percent` of them look at a tensor's data.
Node draw_condition(CaseBuilder& builder, int data_percent);
// `x` combined with a number, on either side.
Node draw_variation(CaseBuilder& builder, const Node& x);
// An operator between `x` and a new ndarray argument of its shape, on either side.
Node draw_with_ndarray(CaseBuilder& builder, const Node& x, DType dtype);
// A NumPy function of NumPy scalars or arrays.
Node draw_numpy_call(CaseBuilder& builder);

}  // namespace tensorsift
