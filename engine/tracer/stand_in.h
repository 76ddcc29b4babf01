// What the simulation holds in place of an object that it cannot model, such as an ndarray. It can
// be moved and stored; anything else either raises or is noted as a use, and so breaks the graph.
#pragma once

#include "engine/bindings/objects.h"

namespace tensorsift::engine::tracer {

// Needed once, before the others.
void define_stand_in_class();

py::object make_stand_in(py::handle real);
bool is_stand_in(py::handle value);
// The name of a value's type; for a stand-in, that of the real object's.
std::string real_type_name(py::handle value);

// Whether a stand-in was used since the last call. Built-in code may have swallowed the error.
bool take_stand_in_use();

}  // namespace tensorsift::engine::tracer
