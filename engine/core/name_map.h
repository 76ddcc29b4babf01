#pragma once

#include <cstddef>
#include <string_view>
#include <unordered_map>

namespace tensorsift::engine {

// For names of a few characters. With its own hash, which it takes for slow, libstdc++ searches a
// small table from end to end.
struct NameHash {
  size_t operator()(std::string_view name) const {
    size_t hash = 0;
    for (const char letter : name) hash = hash * 31 + letter;
    return hash;
  }
};

// The names must outlive it.
template <typename T>
using NameMap = std::unordered_map<std::string_view, T, NameHash>;

}  // namespace tensorsift::engine
