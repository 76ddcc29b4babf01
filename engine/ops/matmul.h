#pragma once

#include "engine/core/tensor.h"

namespace tensorsift::engine {

// `x @ y` for operands of one dtype. `result` may have any shape with as many elements.
Tensor matrix_product(const Tensor& x, const Tensor& y, const Meta& result);

}  // namespace tensorsift::engine
