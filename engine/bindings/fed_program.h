// `run_program`: a program whose feeds are given apart from their declarations.
#pragma once

#include "engine/bindings/objects.h"

namespace tensorsift::engine {

void bind_fed_program(py::module_& module);

}  // namespace tensorsift::engine
