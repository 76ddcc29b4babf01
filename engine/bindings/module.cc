// The Python module `tensorsift.engine`.
#include <bit>
#include <cstdlib>

#include "engine/api.h"
#include "engine/bindings/attributes.h"
#include "engine/bindings/coverage.h"
#include "engine/bindings/data.h"
#include "engine/bindings/operators.h"
#include "engine/tracer/tracer.h"

namespace tensorsift::engine {
namespace {

using TensorMap = std::function<Tensor(const Tensor&)>;

// Rebuilds nested tuples, lists and dicts with each tensor replaced.
py::object map_tensors(py::handle value, const TensorMap& replace, int depth = 0) {
  if (depth > 64) fail(ErrorKind::kValue, "to_static: the result is nested too deeply");
  if (is_tensor_object(value)) return wrap(replace(unwrap_tensor(value)));
  if (PyDict_CheckExact(value.ptr())) {
    py::dict mapped;
    for (const py::handle key : value) mapped[key] = map_tensors(value[key], replace, depth + 1);
    return std::move(mapped);
  }
  if (!PyList_CheckExact(value.ptr()) && !PyTuple_CheckExact(value.ptr())) {
    return py::reinterpret_borrow<py::object>(value);
  }
  py::list items;
  for (const py::handle item : value) items.append(map_tensors(item, replace, depth + 1));
  return py::type::handle_of(value)(items);
}

py::object call_static(const py::object& function, Executor executor, const py::args& args,
                       const py::kwargs& kwargs) {
  const py::tuple arguments = py::make_tuple(args, kwargs);
  std::vector<Tensor> inputs;
  map_tensors(arguments, [&](const Tensor& input) { return inputs.emplace_back(input); });
  const auto substitute = [](py::handle value, std::span<const Tensor> tensors) {
    size_t next = 0;
    return map_tensors(value, [&](const Tensor&) { return tensors[next++]; });
  };
  py::object result;
  const auto body = [&](std::span<const Tensor> placeholders) {
    const py::tuple symbolic = substitute(arguments, placeholders);
    std::vector<Tensor> outputs;
    result =
        map_tensors(checked(PyObject_Call(function.ptr(), symbolic[0].ptr(), symbolic[1].ptr())),
                    [&](const Tensor& output) { return outputs.emplace_back(output); });
    return outputs;
  };
  const std::vector<Tensor> outputs = run_static(body, inputs, executor);
  return substitute(result, outputs);
}

py::cpp_function to_static(const py::function& function, const std::string& executor_name) {
  if (executor_name != "legacy" && executor_name != "ir") {
    fail(ErrorKind::kValue, "to_static: executor must be 'legacy' or 'ir'");
  }
  const Executor executor = executor_name == "ir" ? Executor::kIr : Executor::kLegacy;
  return py::cpp_function(
      [function = function, executor](const py::args& args, const py::kwargs& kwargs) {
        return call_static(function, executor, args, kwargs);
      });
}

py::bytes coverage_bytes() {
  static_assert(std::endian::native == std::endian::little);
  const std::vector<uint32_t> words = take_coverage();
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

void raise_in_python(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    const py::object type = py::module_::import("builtins").attr(py::str(error.python_class()));
    PyErr_SetString(type.ptr(), error.what());
  }
}

void bind_module(py::module_& module) {
  // First, since some faults change how the classes are defined. Throwing here is an ImportError.
  if (const char* fault = std::getenv("TENSORSIFT_FAULT")) set_fault(fault);
  py::register_local_exception_translator(raise_in_python);
  bind_classes(module);
  bind_attributes();
  bind_operators(module);
  module.def(
      "to_tensor", [](py::handle data, py::handle dtype) { return wrap(to_tensor(data, dtype)); },
      py::arg("data"), py::arg("dtype") = py::none());
  module.def("to_static", to_static, py::arg("f"), py::arg("executor") = "legacy");
  module.def("take_coverage", coverage_bytes);
  tracer::bind_tracer(module);
}

}  // namespace
}  // namespace tensorsift::engine

PYBIND11_MODULE(engine, module) { tensorsift::engine::bind_module(module); }
