#pragma once

#include <string>
#include <vector>

namespace tensorsift::engine {

inline std::string join(const std::vector<std::string>& items) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) text += (i == 0 ? "" : ", ") + items[i];
  return text;
}

}  // namespace tensorsift::engine
