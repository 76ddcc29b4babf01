// What an operator's reference function sees: its arguments, once their dtype is settled.
#pragma once

#include <span>

#include "reference/language/errors.h"
#include "reference/numbers/philox.h"
#include "reference/operators/operator.h"

namespace tensorsift {

// Converts as a cast does. `in` gives the setting; its own dtype is ignored.
Element convert(const Element& element, DType from, DType to, Arithmetic in);
// A contiguous copy with each element converted.
Array convert(const Array& array, DType to, const Arithmetic& in);
// Converts a scalar that is to be stored as it is, which frameworks refuse if it does not fit.
Element convert_constant(const Value& scalar, DType to, const Arithmetic& in);

// Counts `dim` from the front. Raises if it is out of range.
int normalize_dim(int64_t dim, int rank);

class Invocation {
 public:
  std::span<const Value> arguments;
  DType dtype;  // In which the operator computes.
  DType result_dtype;
  Arithmetic in;
  GlobalGenerator* generator = nullptr;
  int64_t most_elements = kMaxElements;

  bool given(int index) const { return !arguments[index].is_none(); }
  // As passed: perhaps strided, and of its own dtype.
  const Array& raw(int index) const;
  // Contiguous, and of `dtype`. Not to be written to.
  Array operand(int index) const { return computable(raw(index)); }
  Array computable(const Array& array) const;
  // The decided elements of an int64 tensor.
  std::vector<int64_t> indices(int index, int64_t extent) const;

  Element constant(int index) const { return convert_constant(arguments[index], dtype, in); }
  Real number(int index) const { return in(constant(index).real); }
  int64_t integer(int index) const;
  // One integer, or a sequence of them.
  Shape integers(int index) const;
  // The same, or an integer vector, or a list of one-element tensors.
  Shape mutable_integers(int index) const;
  bool flag(int index) const;
  int dim(int index, int rank) const { return normalize_dim(integer(index), rank); }
  // Which axes are named; None names them all.
  std::vector<bool> dims(int index, int rank) const;

  Array result(Shape shape) const {
    require_modelled(size_of(shape) <= most_elements, "a result that is larger than asked for");
    return Array::zeros(result_dtype, std::move(shape));
  }
};

}  // namespace tensorsift
