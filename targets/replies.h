// Reads what a worker sends. Whatever the bytes, each function gives a value or throws UserError.
#pragma once

#include "targets/target.h"

namespace tensorsift {

// One line, as an object. A reply that reports an error is thrown as that error.
Json parse_reply(std::string_view line);
// One of the `runs` in the reply to `run`.
Run run_from(const Json& json);
// One of the `stages` in the reply to `hello`.
Stage stage_from(const Json& json);

}  // namespace tensorsift
