#include "engine/bindings/static_function.h"

#include <map>

#include "engine/api.h"

namespace tensorsift::engine {
namespace {

using LeafMap = std::function<py::object(py::handle)>;

// Rebuilds nested tuples, lists and dicts with everything else replaced.
py::object map_leaves(py::handle value, const LeafMap& replace, int depth = 0) {
  if (depth > 64) fail(ErrorKind::kValue, "to_static: a value is nested too deeply");
  if (PyDict_CheckExact(value.ptr())) {
    py::dict mapped;
    for (const py::handle key : value) mapped[key] = map_leaves(value[key], replace, depth + 1);
    return std::move(mapped);
  }
  if (!PyList_CheckExact(value.ptr()) && !PyTuple_CheckExact(value.ptr())) return replace(value);
  py::list items;
  for (const py::handle item : value) items.append(map_leaves(item, replace, depth + 1));
  return py::type::handle_of(value)(items);
}

py::object map_tensors(py::handle value, const std::function<Tensor(const Tensor&)>& replace) {
  return map_leaves(value, [&](py::handle leaf) {
    return is_tensor_object(leaf) ? wrap(replace(unwrap_tensor(leaf)))
                                  : py::reinterpret_borrow<py::object>(leaf);
  });
}

py::object with_tensors(py::handle value, std::span<const Tensor> tensors) {
  size_t next = 0;
  return map_tensors(value, [&](const Tensor&) { return tensors[next++]; });
}

// All that is no tensor in `arguments`, by type and value. Null if an object in them could change.
std::optional<std::string> plain_part_of(py::handle arguments) {
  bool is_immutable = true;
  const py::object outline = map_leaves(arguments, [&](py::handle leaf) -> py::object {
    if (is_tensor_object(leaf)) return py::ellipsis();
    PyObject* raw = leaf.ptr();
    const bool is_plain = leaf.is_none() || PyBool_Check(raw) || PyLong_CheckExact(raw) ||
                          PyFloat_CheckExact(raw) || PyComplex_CheckExact(raw) ||
                          PyUnicode_CheckExact(raw) || is_numpy_scalar(leaf) || unwrap_dtype(leaf);
    is_immutable &= is_plain;
    return is_plain ? py::str(type_name(leaf) + " " + std::string(py::repr(leaf))) : py::str();
  });
  return is_immutable ? std::optional<std::string>(py::repr(outline)) : std::nullopt;
}

class PythonStaticFunction {
 public:
  PythonStaticFunction(py::function function, ExecutionOptions options)
      : function_(std::move(function)), options_(options) {}

  py::object run(const py::args& args, const py::kwargs& kwargs) {
    const py::tuple arguments = py::make_tuple(args, kwargs);
    Tensors inputs;
    map_tensors(arguments, [&](const Tensor& input) { return inputs.emplace_back(input); });
    std::any result;
    const auto body = [&](std::span<const Tensor> placeholders) {
      const py::tuple symbolic = with_tensors(arguments, placeholders);
      Tensors outputs;
      result =
          map_tensors(checked(PyObject_Call(function_.ptr(), symbolic[0].ptr(), symbolic[1].ptr())),
                      [&](const Tensor& output) { return outputs.emplace_back(output); });
      return outputs;
    };
    const Tensors outputs = programs_for(plain_part_of(arguments))->run(body, inputs, result);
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
  py::class_<PythonStaticFunction>(module, "StaticFunction", py::is_final())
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
