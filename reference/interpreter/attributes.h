// Attributes of tensors and objects, read and called, and Python's built-in functions.
#pragma once

#include <span>

#include "reference/dialects/dialect.h"

namespace tensorsift {

// Each adds the features that it needs to `used`.
Value read_attribute(const Value& base, const std::string& name, const Dialect& dialect);
Value call_method(const Value& base, const std::string& name, std::span<const Value> arguments,
                  const Dialect& dialect, Features& used);
Value call_builtin(const std::string& name, std::span<const Value> arguments, Features& used);

}  // namespace tensorsift
