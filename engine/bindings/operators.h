#pragma once

#include "engine/bindings/objects.h"

namespace tensorsift::engine {

// Exposes each operator as a function and a method, and gives tensors Python's operator syntax.
void bind_operators(py::module_& module);

}  // namespace tensorsift::engine
