// Draws statements. Each function makes one attempt, and says whether the draft took it.
#pragma once

#include "fuzz/generate/case_builder.h"

namespace tensorsift {

// tensor_statements.cc: what op programs are made of.
bool add_application(Draft& draft, const Operator& row);
bool add_tensor_statement(Draft& draft);
bool add_invalid_statement(Draft& draft);
// A write to a tensor, or nothing if none fits. It is not yet added.
std::optional<Node> draw_write(Draft& draft, const Node& x);

// python_statements.cc: what only snippets have.
bool add_python_statement(Draft& draft);

}  // namespace tensorsift
