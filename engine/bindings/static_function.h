// `to_static`: a Python function that is recorded once for each kind of call.
#pragma once

#include "engine/bindings/objects.h"
#include "engine/program/executable.h"

namespace tensorsift::engine {

// From the keywords `executor` and `passes`.
ExecutionOptions execution_options(const std::string& executor, py::handle passes);

// Defines `to_static`, its class `StaticFunction`, and `pass_names`.
void bind_static_function(py::module_& module);

}  // namespace tensorsift::engine
