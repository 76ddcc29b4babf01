// Copies elements between tensors and Python values.
#pragma once

#include "engine/bindings/objects.h"

namespace tensorsift::engine {

// `data` is a scalar, nested sequences of them, an ndarray or a tensor; `dtype` may be None.
Tensor to_tensor(py::handle data, py::handle dtype);

// A copy; bfloat16, which NumPy lacks, widens to float32.
py::object to_numpy(const Tensor& tensor);
py::object to_scalar(const Tensor& tensor);
// The name of its dtype, its shape as a tuple, and its elements as little-endian bytes in C order.
py::object dump(const Tensor& tensor);

}  // namespace tensorsift::engine
