#pragma once

#include <stdexcept>
#include <string>

namespace tensorsift {

// Bad usage, input or environment. The message is for the user, and names the cause.
struct UserError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::string with_name(const std::string& file, const std::string& message) {
  return message.starts_with(file) ? message : file + ": " + message;
}

}  // namespace tensorsift
