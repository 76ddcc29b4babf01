// Draws statements. Each function makes one attempt, and says whether the builder took it.
#pragma once

#include "fuzz/generate/case_builder.h"

namespace tensorsift {

// tensor_statements.cc: what op programs are made of.
bool add_application(CaseBuilder& builder, const Operator& row);
bool add_tensor_statement(CaseBuilder& builder);
bool add_invalid_statement(CaseBuilder& builder);
// A write to a tensor, or nothing if none fits. It is not yet added.
std::optional<Node> draw_write(CaseBuilder& builder, const Node& x);

// python_statements.cc: what only snippets have.
bool add_python_statement(CaseBuilder& builder);

}  // namespace tensorsift
