// The Python module `tensorsift.engine`.
#include <bit>
#include <cstdlib>

#include "engine/api.h"
#include "engine/bindings/attributes.h"
#include "engine/bindings/coverage.h"
#include "engine/bindings/device.h"
#include "engine/bindings/fed_program.h"
#include "engine/bindings/gradients.h"
#include "engine/bindings/operators.h"
#include "engine/bindings/static_function.h"
#include "engine/ops/random.h"
#include "engine/program/recorder.h"
#include "engine/tracer/tracer.h"

namespace tensorsift::engine {
namespace {

// A program would not seed again when it is run.
void seed_from_python(uint64_t key) {
  if (Recorder::active() != nullptr) fail_needs_data("the state of the random generator");
  seed(key);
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
    set_python_error(error);
  }
}

void bind_module(py::module_& module) {
  // First, since some faults change how the classes are defined. Throwing here is an ImportError.
  if (const char* fault = std::getenv("TENSORSIFT_FAULT")) set_fault(fault);
  py::register_local_exception_translator(raise_in_python);
  bind_classes(module);
  bind_attributes();
  bind_operators(module);
  bind_gradients(module);
  bind_static_function(module);
  bind_fed_program(module);
  bind_device(module);
  module.def("seed", seed_from_python, py::arg("seed"));
  module.def("take_coverage", coverage_bytes);
  tracer::bind_tracer(module);
}

}  // namespace
}  // namespace tensorsift::engine

PYBIND11_MODULE(engine, module) { tensorsift::engine::bind_module(module); }
