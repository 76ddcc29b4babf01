// The Python objects that stand for tensors, dtypes and scalars.
#pragma once

#include <pybind11/pybind11.h>

#include <array>
#include <optional>
#include <string>

#include "engine/core/argument.h"
#include "engine/core/error.h"

namespace tensorsift::engine {

namespace py = pybind11;

// Classes of other modules, looked up once and never released.
struct ForeignTypes {
  py::handle ndarray, numpy_bool, numpy_integer, numpy_floating, numpy_complex, ufunc;
  py::handle simple_namespace;
  std::array<py::handle, kDTypeCount> numpy_dtypes;  // Null for bfloat16.
};
const ForeignTypes& foreign_types();

// Defines the classes `Tensor`, as yet without members, and `dtype` with its twelve instances.
void bind_classes(py::module_& module);
py::handle tensor_class();

// A live tensor always maps to the same object.
py::object wrap(const Tensor& tensor);
py::object wrap(DType dtype);
bool is_tensor_object(py::handle object);
Tensor unwrap_tensor(py::handle object);
std::optional<DType> unwrap_dtype(py::handle object);

inline bool has_type(py::handle object, py::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}
inline std::string type_name(py::handle object) { return Py_TYPE(object.ptr())->tp_name; }

// Takes a new reference from the C API, or throws the error that is pending.
py::object checked(PyObject* result);
int checked(int status);
// Makes `error` the pending Python exception.
void set_python_error(const Error& error);

// For a class that only C++ instantiates. Its `__new__` would give an object with no value.
py::custom_type_setup without_constructor();

bool is_numpy_scalar(py::handle object);
// A Python number, or a NumPy scalar as the like Python number.
std::optional<Argument> unwrap_scalar(py::handle object);

// For what a recording cannot know. Tells the recorder, and throws.
[[noreturn]] void fail_needs_data(const std::string& what);

}  // namespace tensorsift::engine
