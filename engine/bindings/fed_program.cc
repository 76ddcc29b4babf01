#include "engine/bindings/fed_program.h"

#include "engine/bindings/static_function.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace {

legacy::Program record_on(const py::function& function, const py::sequence& declared) {
  Recorder recorder;
  py::list placeholders;
  for (const py::handle example : declared)
    placeholders.append(wrap(recorder.feed(Tensor::placeholder(unwrap_tensor(example).meta()))));
  recorder.fetch(unwrap_tensor(function(*placeholders)));
  return recorder.take_program();
}

py::object run_program(const py::function& function, const py::sequence& declared,
                       const py::sequence& feeds, const std::string& executor) {
  const Executable program(record_on(function, declared), execution_options(executor, py::none()));
  Tensors given;
  for (const py::handle feed : feeds)
    given.push_back(feed.is_none() ? Tensor() : unwrap_tensor(feed));
  return wrap(program.run(given)[0]);
}

}  // namespace

void bind_fed_program(py::module_& module) {
  module.def("run_program", run_program, py::arg("f"), py::arg("declared"), py::arg("feeds"),
             py::arg("executor") = "legacy");
}

}  // namespace tensorsift::engine
