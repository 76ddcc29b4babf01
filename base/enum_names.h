// Enums whose values are stored or shown by name.
#pragma once

#include <algorithm>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "base/advice.h"
#include "base/user_error.h"

namespace tensorsift {

// An enum opts in with a function `enum_names`, which gives the names in the order of its values.
template <typename Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) { enum_names(value); };

template <NamedEnum Enum>
std::string name_of(Enum value) {
  return enum_names(value)[static_cast<size_t>(value)];
}

// Throws UserError if no value has this name.
template <NamedEnum Enum>
Enum enum_named(std::string_view name) {
  const auto names = enum_names(Enum{});
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw UserError("unknown word '" + std::string(name) + "'" + advice_on(name, names_of(names)));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace tensorsift

// Left to itself, the library would store a number.
template <tensorsift::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(auto& json, Enum value) { json = tensorsift::name_of(value); }
  static void from_json(const auto& json, Enum& value) {
    value = tensorsift::enum_named<Enum>(json.template get<std::string>());
  }
};
