#include "engine/bindings/objects.h"

#include <array>

#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace {

struct DTypeObject {
  DType dtype;
};

py::handle tensor_type;
std::array<py::handle, kDTypeCount> dtype_objects;

int64_t to_int64(py::handle integer) {
  int overflow = 0;
  const int64_t value =
      PyLong_AsLongLongAndOverflow(checked(PyNumber_Index(integer.ptr())).ptr(), &overflow);
  if (overflow != 0) fail(ErrorKind::kRuntime, "the integer does not fit int64");
  return value;
}

}  // namespace

const ForeignTypes& foreign_types() {
  static const ForeignTypes types = [] {
    const auto find = [](const char* module, const char* name) {
      return py::object(py::module_::import(module).attr(name)).release();
    };
    ForeignTypes found{find("numpy", "ndarray"),         find("numpy", "bool_"),
                       find("numpy", "integer"),         find("numpy", "floating"),
                       find("numpy", "complexfloating"), find("numpy", "ufunc"),
                       find("types", "SimpleNamespace")};
    const py::handle dtype_class = find("numpy", "dtype");
    for (int i = 0; i < kDTypeCount; ++i) {
      const auto dtype = static_cast<DType>(i);
      if (dtype != DType::kBFloat16)
        found.numpy_dtypes[i] = dtype_class(dtype_name(dtype)).release();
    }
    return found;
  }();
  return types;
}

void bind_classes(py::module_& module) {
  foreign_types();  // Importing may release the GIL, which must not happen inside a later call.
  tensor_type =
      py::class_<TensorState, std::shared_ptr<TensorState>>(module, "Tensor", py::is_final())
          .release();
  py::class_<DTypeObject>(module, "dtype", py::is_final(), without_constructor())
      .def("__repr__",
           [](DTypeObject self) { return "engine." + to_string(Argument(self.dtype)); });
  for (int i = 0; i < kDTypeCount; ++i) {
    const auto dtype = static_cast<DType>(i);
    dtype_objects[i] = py::cast(DTypeObject{dtype}).release();
    module.attr(py::str(dtype_name(dtype))) = dtype_objects[i];
  }
}

py::handle tensor_class() { return tensor_type; }

py::object wrap(const Tensor& tensor) { return py::cast(tensor.state()); }

py::object wrap(DType dtype) {
  return py::reinterpret_borrow<py::object>(dtype_objects[static_cast<size_t>(dtype)]);
}

bool is_tensor_object(py::handle object) { return has_type(object, tensor_type); }

Tensor unwrap_tensor(py::handle object) {
  if (!is_tensor_object(object))
    fail(ErrorKind::kType, "expected a Tensor, not " + type_name(object));
  return Tensor(object.cast<std::shared_ptr<TensorState>>());
}

std::optional<DType> unwrap_dtype(py::handle object) {
  for (int i = 0; i < kDTypeCount; ++i) {
    if (object.is(dtype_objects[i])) return static_cast<DType>(i);
  }
  return std::nullopt;
}

py::object checked(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

int checked(int status) {
  if (status < 0) throw py::error_already_set();
  return status;
}

void set_python_error(const Error& error) {
  const py::object type = py::module_::import("builtins").attr(py::str(error.python_class()));
  py::set_error(type, error.what());
}

py::custom_type_setup without_constructor() {
  return py::custom_type_setup(
      [](PyHeapTypeObject* type) { type->ht_type.tp_flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION; });
}

bool is_numpy_scalar(py::handle object) {
  const ForeignTypes& types = foreign_types();
  return has_type(object, types.numpy_floating) || has_type(object, types.numpy_integer) ||
         has_type(object, types.numpy_bool) || has_type(object, types.numpy_complex);
}

std::optional<Argument> unwrap_scalar(py::handle object) {
  const ForeignTypes& types = foreign_types();
  PyObject* raw = object.ptr();
  if (PyBool_Check(raw) || has_type(object, types.numpy_bool)) return PyObject_IsTrue(raw) == 1;
  if (PyLong_Check(raw) || has_type(object, types.numpy_integer)) return to_int64(object);
  if (PyFloat_Check(raw) || has_type(object, types.numpy_floating)) return PyFloat_AsDouble(raw);
  if (PyComplex_Check(raw) || has_type(object, types.numpy_complex)) {
    const Py_complex value = PyComplex_AsCComplex(raw);
    return std::complex<double>(value.real, value.imag);
  }
  return std::nullopt;
}

void fail_needs_data(const std::string& what) {
  if (Recorder* recorder = Recorder::active()) recorder->note_data_request();
  fail(ErrorKind::kRuntime, what + " is not known while a program is being recorded");
}

}  // namespace tensorsift::engine
