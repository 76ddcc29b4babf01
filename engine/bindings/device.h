#pragma once

#include "engine/bindings/objects.h"

namespace tensorsift::engine {

void bind_device(py::module_& module);

}  // namespace tensorsift::engine
