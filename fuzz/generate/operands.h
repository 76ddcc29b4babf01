// Draws the tensors, scalars and subscripts that statements use.
#pragma once

#include "fuzz/generate/case_builder.h"

namespace tensorsift {

inline Node integer_node(int64_t value) { return Node::literal(Value::integer(value)); }
inline Node integers_node(const Shape& values) { return Node::literal(Value::integers(values)); }

// A new tensor parameter, perhaps strided.
Node new_tensor(CaseBuilder& builder, DType dtype, const Shape& shape);
// A tensor of one of these dtypes: a variable if one fits, or else a new parameter.
Node some_tensor(CaseBuilder& builder, DTypeSet dtypes, int least_rank = 0);
// A literal, or in a snippet also a parameter or a variable. It may be a NumPy scalar there.
Node some_scalar(CaseBuilder& builder, Category category);
// Slices, positions, new axes and an ellipsis that fit `shape`.
Node draw_subscript(CaseBuilder& builder, const Shape& shape);

}  // namespace tensorsift
