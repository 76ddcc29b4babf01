// Reads what a worker sends. Whatever the bytes, each function gives a value or throws UserError.
#pragma once

#include "base/user_error.h"
#include "targets/target.h"

namespace tensorsift {

UserError malformed_reply(const std::string& cause);

// One line, as an object, with any bytes that follow it as the string "attached". A reply that
// reports an error is thrown as that error.
Json parse_reply(std::string_view line);
// One of the `stages` in the reply to `hello`.
Stage stage_from(const Json& json);

}  // namespace tensorsift
