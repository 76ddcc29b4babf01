#include "engine/tracer/values.h"

#include <algorithm>
#include <unordered_set>

#include "engine/ops/operator.h"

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
         PyRange_Check(raw) || unwrap_dtype(value) ||
         (is_numpy_scalar(value) && is_builtin_class(py::type::handle_of(value)));
}

// The value that a built-in method is bound to, if it is one that the simulation could hold.
py::handle receiver_of(py::handle function) {
  if (!PyCFunction_Check(function.ptr())) return {};
  const py::handle self = PyCFunction_GET_SELF(function.ptr());
  return self && kind_of(self) < Kind::kFixed ? self : py::handle();
}

bool is_fixed(py::handle value) {
  PyObject* raw = value.ptr();
  // A bound method from outside would reach the caller's real list rather than its shadow.
  return PyModule_CheckExact(raw) || PyFunction_Check(raw) || is_builtin_class(value) ||
         value.is(tensor_class()) || has_type(value, foreign_types().ufunc) ||
         (PyCFunction_Check(raw) && !receiver_of(value));
}

bool is_pure_numpy_method(py::handle method) {
  constexpr std::string_view kNames[] = {"item", "tolist", "astype",    "conjugate",
                                         "conj", "round",  "is_integer"};
  return std::ranges::count(kNames, method.attr("__name__").cast<std::string>()) > 0;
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
  if (py::type::handle_of(value).is(foreign_types().simple_namespace)) return Kind::kNamespace;
  if (is_constant(value)) return Kind::kConstant;
  return is_fixed(value) ? Kind::kFixed : Kind::kOpaque;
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
  for (const Operator& op : operators()) add(module.attr(op.name.c_str()));
  add(module.attr("to_tensor"));
  add(foreign_types().simple_namespace);
}

bool is_pure_call(py::handle function, const py::tuple& args, const py::dict& kwargs) {
  PyObject* raw = function.ptr();
  if (kwargs.contains("key")) return false;  // `sorted` and its like would call it unsimulated.
  if (pure_functions.contains(raw)) return true;
  if (PyMethod_Check(raw)) return is_tensor_object(PyMethod_GET_SELF(raw));
  if (const py::handle receiver = receiver_of(function)) {
    return !is_numpy_scalar(receiver) || is_pure_numpy_method(function);
  }
  if (raw == reinterpret_cast<PyObject*>(&PyType_Type)) return args.size() == 1;
  if (is_builtin_class(function) && PyExceptionClass_Check(raw)) return true;
  return is_numpy_scalar_function(function) && kwargs.empty() &&
         std::all_of(args.begin(), args.end(), is_constant);
}

}  // namespace tensorsift::engine::tracer
