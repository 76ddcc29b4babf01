// Concrete values as Python expressions that give the same bits.
#pragma once

#include <nlohmann/json.hpp>

#include "reference/dialects/dialect.h"

namespace tensorsift {

// What was taken out of a piece of code, so that the same text serves for other data. Each member
// function gives the name that stands in its place: v0, v1, ... or c0, c1, ...
struct Holes {
  std::string variable(const std::string& name);
  std::string constant(nlohmann::json value);

  std::vector<std::string> variables;
  nlohmann::json::array_t constants;
};

std::string python_literal(const Value& value, const Dialect& dialect, Holes* holes = nullptr);

// "(a,)" or "(a, b)".
std::string python_tuple(const std::vector<std::string>& items);

}  // namespace tensorsift
