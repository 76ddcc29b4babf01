// A case in the form that costs a worker least. Compiling a snippet takes Python several times as
// long as running it, so arguments and op programs go as small functions that the worker has mostly
// compiled before, with their data beside them.
#pragma once

#include <nlohmann/json.hpp>

#include "targets/printing/python_printer.h"

namespace tensorsift {

// Whether `f` must be Python source, as a compiler reads it.
enum class Body : bool { kAnyForm, kSource };

// A RECIPE of targets/worker/README.md; or the text of the snippet, if no recipe would do the same.
nlohmann::json recipe_of(const Case& test_case, const Dialect& dialect, Steps steps, Body body);

}  // namespace tensorsift
