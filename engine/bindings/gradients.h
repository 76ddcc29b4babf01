// Gradients in Python: the members of `Tensor` that the attribute table lists, and the functions.
#pragma once

#include "engine/bindings/objects.h"

namespace tensorsift::engine {

py::object get_stop_gradient(const Tensor& x);
void assign_stop_gradient(const Tensor& x, py::handle value);
py::object get_grad(const Tensor& x);
py::object run_backward(const Tensor& x);
py::object clear_grad(const Tensor& x);

// Defines `to_tensor` and `grad`.
void bind_gradients(py::module_& module);

}  // namespace tensorsift::engine
