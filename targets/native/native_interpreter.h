// Interprets an op program as calls of the engine, which runs them or records them.
#pragma once

#include "engine/core/name_map.h"
#include "reference/language/case.h"
#include "targets/native/native_values.h"

namespace tensorsift::native {

using Variables = engine::NameMap<Nest>;

Nest compute(const Node& expression, const Variables& variables);

// Calls the program's function. `steps`, unless null, gets what each statement assigned.
Nest run_body(const Case& program, const Nest& arguments, std::vector<Value>* steps = nullptr);

}  // namespace tensorsift::native
