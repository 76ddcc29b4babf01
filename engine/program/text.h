#pragma once

#include <span>
#include <string>

namespace tensorsift::engine {

inline std::string join(std::span<const std::string> items) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) text += (i == 0 ? "" : ", ") + items[i];
  return text;
}

}  // namespace tensorsift::engine
