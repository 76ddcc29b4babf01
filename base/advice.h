// What to tell someone who has typed a name that does not exist.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorsift {

// The end of the error message: "; did you mean 'torch'?". If no name is near, it lists them, or
// where they are many, names `lister`, the command that does.
std::string advice_on(std::string_view typed, const std::vector<std::string>& names,
                      std::string_view lister = "");

template <typename Items, typename Name = std::identity>
std::vector<std::string> names_of(const Items& items, Name name = {}) {
  std::vector<std::string> names;
  names.reserve(std::size(items));
  for (const auto& item : items) names.emplace_back(std::invoke(name, item));
  return names;
}

}  // namespace tensorsift
