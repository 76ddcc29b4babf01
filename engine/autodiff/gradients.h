// Asking for gradients. None of this may be done while a program is being recorded.
#pragma once

#include "engine/ops/operator.h"

namespace tensorsift::engine {

// False makes a tensor with no history a leaf; true forgets its history.
void set_stop_gradient(const Tensor& tensor, bool stop);

// The gradient of each input, or a null tensor if no output depends on it. A null cotangent is
// ones.
Tensors grad(const Tensors& outputs, const Tensors& inputs, const Tensors& cotangents);

// Adds to the gradient of every leaf that `output` depends on.
void backward(const Tensor& output, const Tensor& cotangent = {});
// What `backward` has added up, or a null tensor.
Tensor leaf_gradient(const Tensor& tensor);
void clear_leaf_gradient(const Tensor& tensor);

}  // namespace tensorsift::engine
