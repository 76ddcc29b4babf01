// The kinds of value that flags take, and what is said of a command line that is wrong. It is all
// in this header because each source that includes CLI11 is slow to compile.
#pragma once

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/time/time.h>

#include <CLI/CLI.hpp>

#include "base/advice.h"

namespace tensorsift {

inline constexpr double kLongestSeconds = 365.0 * 24 * 3600;

// "90", "90s", "5m", "1h30m".
inline double parse_seconds(const std::string& flag, const std::string& text) {
  double seconds = 0;
  absl::Duration duration;
  if (!absl::SimpleAtod(text, &seconds) && absl::ParseDuration(text, &duration))
    seconds = absl::ToDoubleSeconds(duration);
  if (seconds > 0 && seconds <= kLongestSeconds) return seconds;
  throw CLI::ValidationError(flag, "'" + text + "' is not a time such as 60s, 5m or 2h");
}

inline void add_duration(CLI::App& command, const std::string& flag, const std::string& help,
                         std::function<void(double)> store) {
  command
      .add_option_function<std::string>(
          flag,
          [flag, store = std::move(store)](const std::string& text) {
            store(parse_seconds(flag, text));
          },
          help)
      ->type_name("TIME");
}

inline void add_size(CLI::App& command, const std::string& flag, const std::string& help,
                     int64_t& megabytes) {
  const auto store = [flag, &megabytes](uint64_t bytes) {
    megabytes = static_cast<int64_t>(bytes >> 20);
    if (megabytes == 0) throw CLI::ValidationError(flag, "give a size such as 500MB or 4GB");
  };
  command.add_option_function<uint64_t>(flag, store, help)
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
}

// The error message, or nothing if `name` is among `names`.
inline std::string unknown(const std::string& what, const std::string& name,
                           const std::vector<std::string>& names, const std::string& lister = "") {
  if (std::ranges::count(names, name) > 0) return "";
  return "unknown " + what + " '" + name + "'" + advice_on(name, names, lister);
}

inline CLI::Validator one_of(const std::string& what, const std::vector<std::string>& names) {
  return {[=](const std::string& name) { return unknown(what, name, names); },
          "{" + absl::StrJoin(names, ",") + "}"};
}

// A mistyped command or flag comes first, as it may be why another seems to be missing.
inline std::string usage_error(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands()[0];
  const std::string help =
      &command == &app ? "tensorsift --help" : "tensorsift " + command.get_name() + " --help";
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional() && !option->get_group().empty())
      names.push_back(option->get_name());
  }
  for (const std::string& word : command.remaining()) {
    if (word == "--") break;
    if (word.starts_with('-')) return unknown("flag", word.substr(0, word.find('=')), names, help);
    if (&command == &app)
      return unknown("command", word, names_of(app.get_subcommands(nullptr), &CLI::App::get_name),
                     help);
  }
  return error.what() + ("; see `" + help + "`");
}

}  // namespace tensorsift
