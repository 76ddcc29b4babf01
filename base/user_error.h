#pragma once

#include <stdexcept>

namespace tensorsift {

// Bad usage, input or environment. The message is for the user, and names the cause.
struct UserError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace tensorsift
