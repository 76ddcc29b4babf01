#include "engine/bindings/fed_program.h"

#include "engine/bindings/static_function.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace {

Tensor tensor_in(py::handle value) {
  if (!is_tensor_object(value))
    fail(ErrorKind::kType, "run_program: expected a tensor, not " + type_name(value));
  return unwrap_tensor(value);
}

legacy::Program record_on(const py::function& function, const py::sequence& declared) {
  Recorder recorder;
  py::list placeholders;
  for (const py::handle example : declared)
    placeholders.append(wrap(recorder.feed(Tensor::placeholder(tensor_in(example).meta()))));
  recorder.fetch(tensor_in(function(*placeholders)));
  return recorder.take_program();
}

py::object run_program(const py::function& function, const py::sequence& declared,
                       const py::sequence& feeds, const std::string& executor) {
  const Executable program(record_on(function, declared), execution_options(executor, py::none()));
  Tensors given;
  for (const py::handle feed : feeds) given.push_back(feed.is_none() ? Tensor() : tensor_in(feed));
  return wrap(program.run(given)[0]);
}

}  // namespace

void bind_fed_program(py::module_& module) {
  module.def("run_program", run_program, py::arg("f"), py::arg("declared"), py::arg("feeds"),
             py::arg("executor") = "legacy");
}

}  // namespace tensorsift::engine
