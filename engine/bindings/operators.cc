#include "engine/bindings/operators.h"

#include "engine/api.h"
#include "engine/faults/bindings.h"
#include "engine/ops/operator.h"

namespace tensorsift::engine {
namespace {

std::optional<int64_t> unpack_int(py::handle object) {
  const std::optional<Argument> scalar = unwrap_scalar(object);
  const int64_t* value = scalar ? std::get_if<int64_t>(&*scalar) : nullptr;
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::optional<int64_t> unpack_slice_bound(py::handle bound) {
  if (bound.is_none()) return std::nullopt;
  const Py_ssize_t value = PyNumber_AsSsize_t(bound.ptr(), nullptr);  // Clips, as lists do.
  if (value == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  return value;
}

IndexItem unpack_index_item(py::handle item) {
  if (item.is_none()) return NewAxis{};
  if (item.ptr() == Py_Ellipsis) return Ellipsis{};
  if (PySlice_Check(item.ptr())) {
    const auto* slice = reinterpret_cast<PySliceObject*>(item.ptr());
    return Slice{unpack_slice_bound(slice->start), unpack_slice_bound(slice->stop),
                 unpack_slice_bound(slice->step)};
  }
  if (const std::optional<int64_t> position = unpack_int(item)) return *position;
  fail(ErrorKind::kIndex,
       "only integers, slices, None and ... are indices, not " + type_name(item));
}

Index unpack_index(py::handle object) {
  if (!PyTuple_Check(object.ptr())) return {unpack_index_item(object)};
  Index index;
  for (const py::handle item : object) index.push_back(unpack_index_item(item));
  return index;
}

Argument unpack_sequence(py::handle object, ParameterKind kind) {
  // A mutable attribute may be a list of tensors too.
  if (kind == ParameterKind::kTensors ||
      (py::len(object) > 0 && is_tensor_object(object[py::int_(0)]))) {
    Tensors tensors;
    for (const py::handle item : object) tensors.push_back(unwrap_tensor(item));
    return tensors;
  }
  Ints integers;
  for (const py::handle item : object) {
    const std::optional<int64_t> integer = unpack_int(item);
    if (!integer) fail(ErrorKind::kType, "expected an integer, not " + type_name(item));
    integers.push_back(*integer);
  }
  return integers;
}

bool is_python_number(py::handle object) {
  return PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr()) || PyComplex_Check(object.ptr());
}

std::optional<Argument> unpack_operand(py::handle object) {
  if (is_tensor_object(object)) return unwrap_tensor(object);
  const ForeignTypes& types = foreign_types();
  if (faults::kNumpyBoolAsFloat.is_on() && has_type(object, types.numpy_bool)) {
    return PyFloat_AsDouble(object.ptr());
  }
  if (faults::kNumpyComplex64AsFloat.is_on() && has_type(object, types.numpy_complex) &&
      !is_python_number(object)) {
    return object.attr("real").cast<double>();
  }
  return unwrap_scalar(object);
}

// Whether the value suits the parameter is for `Operator::bind` to say.
Argument unpack(py::handle object, ParameterKind kind) {
  if (kind == ParameterKind::kIndex) return unpack_index(object);
  if (object.is_none()) return None{};
  if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()))
    return unpack_sequence(object, kind);
  if (std::optional<Argument> operand = unpack_operand(object)) return *std::move(operand);
  if (const std::optional<DType> dtype = unwrap_dtype(object)) return *dtype;
  if (PyUnicode_Check(object.ptr())) return std::string(py::str(object));
  fail(ErrorKind::kType, "unsupported argument of type " + type_name(object));
}

py::object invoke(std::string_view name, Arguments arguments) {
  const Tensors results = call(name, arguments);
  if (results.size() == 1) return wrap(results[0]);
  py::tuple tuple(results.size());
  for (size_t i = 0; i < results.size(); ++i) tuple[i] = wrap(results[i]);
  return std::move(tuple);
}

// This and the next stay out of pybind11's templates, where they would get no coverage counters.
[[gnu::noinline]] py::object invoke_from_python(const Operator& op, const py::args& args,
                                                const py::kwargs& kwargs) {
  if (args.size() > op.parameters.size()) fail(ErrorKind::kType, op.name + ": too many arguments");
  ArgumentList arguments;
  size_t keywords_used = 0;
  for (const Parameter& parameter : op.parameters) {
    if (arguments.size() < args.size()) {
      arguments.push_back(unpack(args[arguments.size()], parameter.kind));
    } else if (const py::str key(parameter.name); kwargs.contains(key)) {
      arguments.push_back(unpack(kwargs[key], parameter.kind));
      ++keywords_used;
    } else if (parameter.default_value) {
      arguments.push_back(*parameter.default_value);
    } else {
      fail(ErrorKind::kType, op.name + ": missing argument " + std::string(parameter.name));
    }
  }
  py::object out = py::none();
  if (op.result_count == 1 && op.mutation == Mutation::kNone && !kwargs.empty() &&
      kwargs.contains("out")) {
    out = kwargs["out"];
    ++keywords_used;
  }
  if (keywords_used != kwargs.size()) {
    fail(ErrorKind::kType, op.name + ": unexpected or repeated keyword argument");
  }
  if (out.is_none()) return invoke(op.name, arguments);
  const Argument written[] = {unwrap_tensor(out), call(op.name, arguments)[0]};
  return invoke("assign_", written);
}

[[gnu::noinline]] py::object apply_infix(const std::string& special, std::string_view name,
                                         bool reflected, py::handle self, py::handle other) {
  // Refused here, since `==` would otherwise fall back to comparing identities.
  if (has_type(other, foreign_types().ndarray)) {
    if (faults::kNdarrayLeft.is_on() && reflected) {
      return other.attr(("__" + special + "__").c_str())(self.attr("numpy")());
    }
    fail(ErrorKind::kType, "a Tensor and an ndarray do not mix; use to_tensor");
  }
  if (faults::kNumpyScalarRight.is_on() && !reflected && is_numpy_scalar(other) &&
      !is_python_number(other)) {
    fail(ErrorKind::kRuntime, "the operand is not a Python number but " + type_name(other));
  }
  const std::optional<Argument> operand = unpack_operand(other);
  if (!operand) return py::reinterpret_borrow<py::object>(Py_NotImplemented);
  Argument arguments[] = {unwrap_tensor(self), *operand};
  if (reflected) std::swap(arguments[0], arguments[1]);
  return invoke(name, arguments);
}

template <typename Function>
void add_method(const std::string& name, const Function& function) {
  py::setattr(tensor_class(), name.c_str(),
              py::cpp_function(function, py::name(name.c_str()), py::is_method(tensor_class())));
}

auto python_entry(const Operator& op) {
  return [&op](const py::args& args, const py::kwargs& kwargs) {
    return invoke_from_python(op, args, kwargs);
  };
}

void add_infix(const std::string& special, std::string_view name, bool reflected) {
  add_method((reflected ? "__r" : "__") + special + "__",
             [special, name, reflected](py::handle self, py::handle other) {
               return apply_infix(special, name, reflected, self, other);
             });
}

// There are no in-place forms: as in Paddle, `x += y` rebinds x.
void bind_syntax() {
  using Spelling = std::pair<const char*, const char*>;
  constexpr Spelling kInfix[] = {
      {"add", "add"},
      {"sub", "sub"},
      {"mul", "mul"},
      {"truediv", "div"},
      {"mod", "remainder"},
      {"floordiv", "floor_divide"},
      {"pow", "pow"},
      {"matmul", "matmul"},
      {"and", "bitwise_and"},
      {"or", "bitwise_or"},
      {"xor", "bitwise_xor"},
      {"lshift", "left_shift"},
      {"rshift", "right_shift"},
  };
  constexpr Spelling kDirect[] = {
      {"__neg__", "neg"},         {"__abs__", "abs"},         {"__invert__", "bitwise_not"},
      {"__getitem__", "getitem"}, {"__setitem__", "setitem"},
  };
  for (const auto& [special, name] : kInfix) {
    add_infix(special, name, false);
    add_infix(special, name, true);
  }
  for (const char* name : {"eq", "ne", "lt", "le", "gt", "ge"}) add_infix(name, name, false);
  for (const auto& [special, name] : kDirect)
    add_method(special, python_entry(find_operator(name)));
  add_method("__pos__", [](py::object self) { return self; });
  // Makes NumPy defer to the reflected methods instead of converting through `__array__`.
  if (!faults::kNumpyScalarLeft.is_on()) tensor_class().attr("__array_ufunc__") = py::none();
}

}  // namespace

void bind_operators(py::module_& module) {
  for (const Operator& op : operators()) {
    module.def(op.name.c_str(), python_entry(op));
    const ParameterKind first = op.parameters[0].kind;
    if (first == ParameterKind::kTensor || first == ParameterKind::kOperand) {
      add_method(op.name, python_entry(op));
    }
  }
  bind_syntax();
}

}  // namespace tensorsift::engine
