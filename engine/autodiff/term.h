// The notation of gradient rules: formulas over tensors, each step of which runs a kernel at once.
#pragma once

#include <initializer_list>
#include <string_view>

#include "engine/core/argument.h"

namespace tensorsift::engine::autodiff {

class Term : public Tensor {
 public:
  Term(Tensor tensor);
  Term(double constant);
};
using In = const Term&;

// The first result of the named operator. It is neither recorded nor differentiated.
Term op(std::string_view name, std::initializer_list<Argument> arguments);
Term op(std::string_view name, In x);

Term operator-(In x);
Term operator+(In a, In b);
Term operator-(In a, In b);
Term operator*(In a, In b);
Term operator/(In a, In b);
Term operator==(In a, In b);
Term operator<(In a, In b);
Term operator<=(In a, In b);
Term operator&(In a, In b);
Term operator|(In a, In b);

Term where(In condition, In if_true, In if_false);
Term square(In x);
Term reshape(In x, const Shape& shape);
Term converted(In x, DType dtype);

// Sums over the axes along which `shape` would be broadcast to match `x`.
Term sum_to(In x, const Shape& shape);

// The numbers from 1, in C order, as float64. An operator that only moves elements turns them into
// a map of where each of its results came from, with 0 for those from elsewhere.
Term numbered(const Shape& shape);
// Adds each element of `dy` to the place in a tensor of `shape` that `sources` numbers.
Term send_back(In dy, In sources, const Shape& shape, bool accumulates = true);

}  // namespace tensorsift::engine::autodiff
