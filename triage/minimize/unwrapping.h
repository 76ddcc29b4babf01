// The same work without a Python construct: loops unrolled, branches taken and calls inlined.
#pragma once

#include "reference/language/case.h"

namespace tensorsift {

// What could stand in for a statement of `test_case`, the shortest first.
std::vector<std::vector<Node>> unwrapped_statement(const Case& test_case, const Node& statement);
std::vector<Node> unwrapped_expression(const Case& test_case, const Node& expression);

}  // namespace tensorsift
