// A case of the Python grammar as a snippet file.
#pragma once

#include "reference/dialects/dialect.h"

namespace tensorsift {

struct PrintedConstructs {
  std::string text;
  // The number of each statement's first line, and then that of the `return`.
  std::vector<int> lines;
};

PrintedConstructs print_constructs(const Case& test_case, const Dialect& dialect);

}  // namespace tensorsift
