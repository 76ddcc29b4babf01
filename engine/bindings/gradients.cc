#include "engine/bindings/gradients.h"

#include "engine/api.h"
#include "engine/bindings/data.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace {

// The graph of a program is built when the program runs.
void require_eager() {
  if (Recorder::active() != nullptr) fail_needs_data("a tensor's gradient history");
}

py::object wrap_gradient(const Tensor& gradient) {
  return gradient.state() != nullptr ? wrap(gradient) : py::none();
}

// One tensor, or a list or tuple of them.
Tensors unwrap_tensor_list(py::handle value, bool allows_none = false) {
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) return {unwrap_tensor(value)};
  Tensors tensors;
  for (const py::handle item : value) {
    tensors.push_back(allows_none && item.is_none() ? Tensor() : unwrap_tensor(item));
  }
  return tensors;
}

py::list grad_from_python(py::handle outputs, py::handle inputs, py::handle cotangents) {
  require_eager();
  const Tensors roots = unwrap_tensor_list(outputs);
  const Tensors seeds =
      cotangents.is_none() ? Tensors(roots.size()) : unwrap_tensor_list(cotangents, true);
  py::list gradients;
  for (const Tensor& gradient : grad(roots, unwrap_tensor_list(inputs), seeds)) {
    gradients.append(wrap_gradient(gradient));
  }
  return gradients;
}

// A copy of a tensor keeps its history, unless `stop_gradient` is given.
py::object new_tensor(py::handle data, py::handle dtype, py::handle stop) {
  const Tensor tensor = to_tensor(data, dtype);
  if (stop.is_none()) return wrap(tensor);
  const Argument arguments[] = {tensor};
  const Tensor detached = call("detach", arguments)[0];
  if (stop.ptr() != Py_True) assign_stop_gradient(detached, stop);
  return wrap(detached);
}

}  // namespace

py::object get_stop_gradient(const Tensor& x) { return py::bool_(!x.requires_gradient()); }

void assign_stop_gradient(const Tensor& x, py::handle value) {
  if (!PyBool_Check(value.ptr())) fail(ErrorKind::kType, "stop_gradient must be a bool");
  require_eager();
  set_stop_gradient(x, value.ptr() == Py_True);
}

py::object get_grad(const Tensor& x) {
  require_eager();
  return wrap_gradient(leaf_gradient(x));
}

py::object run_backward(const Tensor& x) {
  require_eager();
  backward(x);
  return py::none();
}

py::object clear_grad(const Tensor& x) {
  require_eager();
  clear_leaf_gradient(x);
  return py::none();
}

void bind_gradients(py::module_& module) {
  module.def("to_tensor", new_tensor, py::arg("data"), py::arg("dtype") = py::none(),
             py::arg("stop_gradient") = py::none());
  module.def("grad", grad_from_python, py::arg("outputs"), py::arg("inputs"),
             py::arg("cotangents") = py::none());
}

}  // namespace tensorsift::engine
