#include "engine/tracer/values.h"

#include <algorithm>
#include <unordered_set>

#include "engine/bindings/attributes.h"
#include "engine/ops/operator.h"
#include "engine/tracer/stand_in.h"

namespace tensorsift::engine::tracer {
namespace {

std::unordered_set<PyObject*> pure_functions;  // Each is kept alive for good.

bool is_builtin_class(py::handle value) {
  return PyType_Check(value.ptr()) &&
         !PyType_HasFeature(reinterpret_cast<PyTypeObject*>(value.ptr()), Py_TPFLAGS_HEAPTYPE);
}

bool is_constant(py::handle value) {
  PyObject* raw = value.ptr();
  return raw == Py_None || raw == Py_Ellipsis || PyBool_Check(raw) || PyLong_CheckExact(raw) ||
         PyFloat_CheckExact(raw) || PyComplex_CheckExact(raw) || PyUnicode_CheckExact(raw) ||
         PyBytes_CheckExact(raw) || PyRange_Check(raw) || unwrap_dtype(value) ||
         (is_builtin_class(py::type::handle_of(value)) && is_numpy_scalar(value));
}

// The value that a built-in method is bound to, if it is one that the simulation models.
py::handle receiver_of(py::handle function) {
  PyObject* raw = function.ptr();
  if (PyMethod_Check(raw)) {
    const bool built_in = PyCFunction_Check(PyMethod_GET_FUNCTION(raw));
    return built_in && is_tensor_object(PyMethod_GET_SELF(raw)) ? PyMethod_GET_SELF(raw) : nullptr;
  }
  const py::handle self = PyCFunction_Check(raw) ? PyCFunction_GET_SELF(raw) : nullptr;
  return self && is_data(kind_of(self)) ? self : py::handle();
}

const char* builtin_name(py::handle function) {
  PyObject* raw = function.ptr();
  if (PyMethod_Check(raw)) raw = PyMethod_GET_FUNCTION(raw);
  return reinterpret_cast<PyCFunctionObject*>(raw)->m_ml->ml_name;
}

bool is_fixed(py::handle value) {
  PyObject* raw = value.ptr();
  // A built-in that belongs to no module is a method, and is made anew each time it is looked up.
  if (PyCFunction_Check(raw)) return reinterpret_cast<PyCFunctionObject*>(raw)->m_module != nullptr;
  return PyModule_CheckExact(raw) || PyCode_Check(raw) || is_builtin_class(value) ||
         value.is(tensor_class()) || has_type(value, foreign_types().ufunc);
}

bool is_pure_method(py::handle method, py::handle receiver) {
  constexpr std::string_view kOfNumpyScalars[] = {"item", "tolist", "astype",    "conjugate",
                                                  "conj", "round",  "is_integer"};
  const std::string_view name = builtin_name(method);
  if (is_tensor_object(receiver)) return is_traceable_member(name);
  return !is_numpy_scalar(receiver) || std::ranges::count(kOfNumpyScalars, name) > 0;
}

// NumPy's own state, such as print options, does not enter into functions of scalars.
bool is_numpy_scalar_function(py::handle function) {
  if (has_type(function, foreign_types().ufunc)) {
    return py::getattr(py::module_::import("numpy"), function.attr("__name__"), py::none())
        .is(function);
  }
  if (!is_builtin_class(function)) return false;
  const ForeignTypes& types = foreign_types();
  return std::ranges::any_of(
      std::initializer_list{types.numpy_bool, types.numpy_integer, types.numpy_floating,
                            types.numpy_complex},
      [&](py::handle base) { return PyObject_IsSubclass(function.ptr(), base.ptr()) == 1; });
}

}  // namespace

Kind kind_of(py::handle value) {
  PyObject* raw = value.ptr();
  if (is_tensor_object(value)) return Kind::kTensor;
  if (PyTuple_CheckExact(raw)) return Kind::kTuple;
  if (PyList_CheckExact(raw)) return Kind::kList;
  if (PyDict_CheckExact(raw)) return Kind::kDict;
  if (PySlice_Check(raw)) return Kind::kSlice;
  if (PyFunction_Check(raw)) return Kind::kFunction;
  if (PyCell_Check(raw)) return Kind::kCell;
  if (py::type::handle_of(value).is(foreign_types().simple_namespace)) return Kind::kNamespace;
  if (is_constant(value)) return Kind::kConstant;
  if (receiver_of(value)) return Kind::kMethod;
  return is_fixed(value) ? Kind::kFixed : Kind::kOpaque;
}

py::tuple parts_of(py::handle value) {
  if (PyTuple_Check(value.ptr())) return borrow(value);
  if (!PySlice_Check(value.ptr())) return py::make_tuple(receiver_of(value));
  const auto* slice = reinterpret_cast<PySliceObject*>(value.ptr());
  return checked(PyTuple_Pack(3, slice->start, slice->stop, slice->step));
}

py::object with_parts(py::handle value, const py::tuple& parts) {
  PyObject* raw = value.ptr();
  if (PyTuple_Check(raw)) return parts;
  if (PySlice_Check(raw)) return py::type::handle_of(value)(*parts);
  if (PyMethod_Check(raw)) return checked(PyMethod_New(PyMethod_GET_FUNCTION(raw), parts[0].ptr()));
  return parts[0].attr(builtin_name(value));
}

void register_pure_functions(const py::module_& module) {
  const auto add = [](py::handle function) { pure_functions.insert(function.inc_ref().ptr()); };
  const py::module_ builtins = py::module_::import("builtins");
  for (const char* name :
       {"abs",    "all",       "any",   "bool", "callable",   "complex",  "dict",
        "divmod", "enumerate", "float", "int",  "isinstance", "len",      "list",
        "max",    "min",       "next",  "pow",  "range",      "reversed", "round",
        "slice",  "sorted",    "str",   "sum",  "tuple",      "zip"}) {
    add(builtins.attr(name));
  }
  for (const auto& [name, member] : py::dict(py::module_::import("math").attr("__dict__"))) {
    if (PyCFunction_Check(member.ptr())) add(member);
  }
  for (const Operator& op : operators()) add(py::getattr(module, op.name.c_str(), py::none()));
  add(module.attr("to_tensor"));
  add(foreign_types().simple_namespace);
}

bool is_traceable_member(std::string_view name) {
  return try_find_operator(name) != nullptr || find_attribute(name) != nullptr;
}

bool is_tensor_method(py::handle function) {
  const py::handle receiver = receiver_of(function);
  return receiver && is_tensor_object(receiver);
}

bool is_pure(const Call& call) {
  const auto& [function, args, kwargs] = call;
  // `sorted` and its like would call it unsimulated.
  if (!kwargs.empty() && kwargs.contains("key")) return false;
  if (const py::handle receiver = receiver_of(function)) return is_pure_method(function, receiver);
  // `type` and `callable` would answer for the stand-in itself.
  if (std::any_of(args.begin(), args.end(), is_stand_in)) return false;
  if (pure_functions.contains(function.ptr())) return true;
  if (function.ptr() == reinterpret_cast<PyObject*>(&PyType_Type)) return args.size() == 1;
  if (is_builtin_class(function) && PyExceptionClass_Check(function.ptr())) return true;
  return kwargs.empty() && std::all_of(args.begin(), args.end(), is_constant) &&
         is_numpy_scalar_function(function);
}

}  // namespace tensorsift::engine::tracer
