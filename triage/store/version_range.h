// Ranges of a framework's versions, written as for pip: "2.14.1", "2.14.*", ">=2.13, <2.15".
#pragma once

#include <string_view>

namespace tensorsift {

// Only the leading numbers of `version` count, so "2.15.0.dev3+cpu" is 2.15.0. A version without
// any is in no range. Throws UserError if `range` is not one.
bool is_in_range(std::string_view version, std::string_view range);

// "2.14.1+cpu" from "torch 2.14.1+cpu (python 3.12.1)".
std::string_view version_in(std::string_view description);

}  // namespace tensorsift
