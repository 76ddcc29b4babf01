// Concrete values as Python expressions that give the same bits.
#pragma once

#include "reference/dialect.h"

namespace tensorsift {

std::string python_literal(const Value& value, const Dialect& dialect);

// "(a,)" or "(a, b)".
std::string python_tuple(const std::vector<std::string>& items);

}  // namespace tensorsift
