// The engine's tensors, as the values of a case and back.
#pragma once

#include "engine/core/argument.h"
#include "reference/language/value.h"

namespace tensorsift::native {

using engine::Tensor;
using engine::Tensors;

// Nothing, one tensor, or a tuple or list of these.
struct Nest {
  Value::Kind kind = Value::Kind::kNone;
  Tensor tensor;
  std::vector<Nest> items;

  bool is_tensor() const { return kind == Value::Kind::kArray; }
};

inline Nest single(Tensor tensor) { return {Value::Kind::kArray, std::move(tensor)}; }

// Its tensors, depth first.
Tensors flattened(const Nest& nest);
Nest with_tensors(Nest nest, std::span<const Tensor> tensors);

Tensor tensor_of(const Array& array);
// `value` is no tensor.
engine::Argument attribute_of(const Value& value);

// What the tensors hold now. The values share a storage where the tensors do.
Value snapshot(const Nest& nest);
// Two nests have the same bits only if they have the same snapshot. These cost far less.
std::string bits_of(const Nest& nest);

}  // namespace tensorsift::native
