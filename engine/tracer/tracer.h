#pragma once

#include "engine/bindings/objects.h"

namespace tensorsift::engine::tracer {

// Defines `symbolic_translate` and its statistics. The operators must be bound first.
void bind_tracer(py::module_& module);

}  // namespace tensorsift::engine::tracer
