#include "engine/bindings/static_function.h"

#include <bit>
#include <map>

#include "engine/api.h"

namespace tensorsift::engine {
namespace {

using TensorMap = std::function<Tensor(const Tensor&)>;

bool is_container(py::handle value) {
  PyObject* raw = value.ptr();
  return PyTuple_CheckExact(raw) || PyList_CheckExact(raw) || PyDict_CheckExact(raw);
}

bool is_immutable(py::handle value) {
  PyObject* raw = value.ptr();
  return value.is_none() || PyBool_Check(raw) || PyLong_CheckExact(raw) ||
         PyFloat_CheckExact(raw) || PyComplex_CheckExact(raw) || PyUnicode_CheckExact(raw) ||
         PyBytes_CheckExact(raw) || PyRange_Check(raw) || is_numpy_scalar(value) ||
         unwrap_dtype(value);
}

// One object in a nest of containers.
struct Part {
  py::object object;
  int depth;
  bool is_in_key;

  // Whether a later call can be given its like. The tensors in a dict's keys are not replaced.
  bool is_plain() const {
    return is_tensor_object(object) ? !is_in_key : is_container(object) || is_immutable(object);
  }
  bool operator==(const Part& other) const {
    return object.is(other.object) && depth == other.depth;
  }
};

void add_parts(py::handle value, int depth, bool is_in_key, std::vector<Part>& parts) {
  if (depth > 64) fail(ErrorKind::kValue, "to_static: a value is nested too deeply");
  parts.push_back({py::reinterpret_borrow<py::object>(value), depth, is_in_key});
  if (!is_container(value)) return;
  const bool is_dict = PyDict_CheckExact(value.ptr());
  for (const py::handle item : value) {
    add_parts(item, depth + 1, is_in_key || is_dict, parts);
    if (is_dict) add_parts(value[item], depth + 1, is_in_key, parts);
  }
}

// `value`, then all that it contains. Refuses a cycle.
std::vector<Part> parts_in(py::handle value) {
  std::vector<Part> parts;
  add_parts(value, 0, false, parts);
  return parts;
}

// Rebuilds nested containers, which `parts_in` has accepted, with their tensors replaced.
py::object map_tensors(py::handle value, const TensorMap& replace) {
  if (is_tensor_object(value)) return wrap(replace(unwrap_tensor(value)));
  if (!is_container(value)) return py::reinterpret_borrow<py::object>(value);
  if (PyDict_CheckExact(value.ptr())) {
    py::dict mapped;
    for (const py::handle key : value) mapped[key] = map_tensors(value[key], replace);
    return std::move(mapped);
  }
  py::list items;
  for (const py::handle item : value) items.append(map_tensors(item, replace));
  return py::type::handle_of(value)(items);
}

py::object with_tensors(py::handle value, std::span<const Tensor> tensors) {
  size_t next = 0;
  return map_tensors(value, [&](const Tensor&) { return tensors[next++]; });
}

// A float's `repr` hides the sign and payload of a NaN.
std::string float_bits(py::handle value) {
  if (is_numpy_scalar(value)) return py::repr(value.attr("tobytes")());
  if (!PyFloat_Check(value.ptr()) && !PyComplex_Check(value.ptr())) return "";
  const Py_complex number = PyComplex_AsCComplex(value.ptr());
  return std::to_string(std::bit_cast<uint64_t>(number.real)) + " " +
         std::to_string(std::bit_cast<uint64_t>(number.imag));
}

// All that is no tensor in `arguments`, by type and value. Null if an object in them could change.
std::optional<std::string> plain_part_of(py::handle arguments) {
  std::string text;
  for (const Part& part : parts_in(arguments)) {
    if (!part.is_plain()) return std::nullopt;
    text += "\n" + std::to_string(part.depth) + " " + type_name(part.object);
    if (is_immutable(part.object)) {
      text += " " + std::string(py::repr(part.object)) + " " + float_bits(part.object);
    }
  }
  return text;
}

// Calls `function` on copies of the caller's containers, and refuses what a program cannot repeat.
py::object call_for_recording(const py::function& function, const py::tuple& arguments) {
  const std::vector<Part> before = parts_in(arguments);
  py::object result =
      checked(PyObject_Call(function.ptr(), arguments[0].ptr(), arguments[1].ptr()));
  if (parts_in(arguments) != before) {
    fail(ErrorKind::kType,
         "to_static: the function changed a list or dict that it was passed; "
         "return the new value, or use symbolic_translate");
  }
  for (const Part& part : parts_in(result)) {
    if (part.is_plain()) continue;
    fail(ErrorKind::kType,
         "to_static: cannot return " + type_name(part.object) +
             (part.is_in_key ? " as a key" : "") +
             "; return tensors, numbers and strings in plain tuples, lists and dicts");
  }
  return result;
}

class PythonStaticFunction {
 public:
  PythonStaticFunction(py::function function, ExecutionOptions options)
      : function_(std::move(function)), options_(options) {}

  py::object run(const py::args& args, const py::kwargs& kwargs) {
    const py::tuple arguments = py::make_tuple(args, kwargs);
    const std::shared_ptr<StaticFunction> recorded = programs_for(plain_part_of(arguments));
    Tensors inputs;
    map_tensors(arguments, [&](const Tensor& input) { return inputs.emplace_back(input); });
    std::any result;
    const auto body = [&](std::span<const Tensor> placeholders) {
      const py::tuple symbolic = with_tensors(arguments, placeholders);
      Tensors outputs;
      result = map_tensors(call_for_recording(function_, symbolic),
                           [&](const Tensor& output) { return outputs.emplace_back(output); });
      return outputs;
    };
    const Tensors outputs = recorded->run(body, inputs, result);
    return with_tensors(std::any_cast<py::object>(result), outputs);
  }

  py::list programs() const {
    py::list texts;
    for (const auto& [plain_part, function] : by_plain_part_) {
      for (const std::string& text : function->programs()) texts.append(text);
    }
    return texts;
  }

 private:
  static constexpr size_t kMostPlainParts = 32;

  std::shared_ptr<StaticFunction> programs_for(const std::optional<std::string>& plain_part) {
    auto fresh = std::make_shared<StaticFunction>(options_);
    if (!plain_part) return fresh;
    if (by_plain_part_.size() == kMostPlainParts && !by_plain_part_.contains(*plain_part)) {
      by_plain_part_.clear();
    }
    return by_plain_part_.try_emplace(*plain_part, std::move(fresh)).first->second;
  }

  py::function function_;
  ExecutionOptions options_;
  std::map<std::string, std::shared_ptr<StaticFunction>> by_plain_part_;
};

py::object bind_to_instance(const py::object& function, py::handle instance, py::handle /*owner*/) {
  return instance.is_none() ? function : checked(PyMethod_New(function.ptr(), instance.ptr()));
}

}  // namespace

ExecutionOptions execution_options(const std::string& executor, py::handle passes) {
  if (executor != "legacy" && executor != "ir") {
    fail(ErrorKind::kValue, "executor must be 'legacy' or 'ir'");
  }
  ExecutionOptions options{executor == "ir" ? Executor::kIr : Executor::kLegacy};
  if (passes.is_none()) return options;
  if (!PyLong_CheckExact(passes.ptr()) || passes < py::int_(0) ||
      passes > py::int_(pass_names().size())) {
    fail(ErrorKind::kValue,
         "passes must be None or an integer from 0 to " + std::to_string(pass_names().size()));
  }
  options.passes = passes.cast<size_t>();
  return options;
}

void bind_static_function(py::module_& module) {
  py::class_<PythonStaticFunction>(module, "StaticFunction", py::is_final(), without_constructor())
      .def("__get__", bind_to_instance, py::arg("instance"), py::arg("owner") = py::none())
      .def("__call__", &PythonStaticFunction::run)
      .def("programs", &PythonStaticFunction::programs);
  module.def(
      "to_static",
      [](const py::function& function, const std::string& executor, py::handle passes) {
        return PythonStaticFunction(function, execution_options(executor, passes));
      },
      py::arg("f"), py::arg("executor") = "legacy", py::arg("passes") = py::none());
  module.def("pass_names", [] {
    py::list names;
    for (const std::string_view name : pass_names()) names.append(name);
    return names;
  });
}

}  // namespace tensorsift::engine
