#pragma once

#include <string>
#include <string_view>

namespace tensorsift {

inline std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

// The last that is not blank.
inline std::string last_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  return std::string(text.substr(text.rfind('\n') + 1));
}

}  // namespace tensorsift
