#include "triage/store/version_range.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/user_error.h"

namespace tensorsift {
namespace {

// Takes "2.14.1" off the front of `text`.
std::vector<uint64_t> take_numbers(absl::string_view& text) {
  std::vector<uint64_t> numbers;
  for (absl::string_view rest = text; numbers.empty() || absl::ConsumePrefix(&rest, ".");) {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    if (error != std::errc()) break;
    numbers.push_back(number);
    rest.remove_prefix(end - rest.data());
    text = rest;
  }
  return numbers;
}

}  // namespace

bool is_in_range(std::string_view version, std::string_view range) {
  absl::string_view version_text(version.data(), version.size());
  const std::vector<uint64_t> numbers = take_numbers(version_text);
  bool is_inside = !numbers.empty();
  const std::string clauses(range);
  for (absl::string_view clause : absl::StrSplit(clauses, ',')) {
    clause = absl::StripAsciiWhitespace(clause);
    std::string relation = "==";
    for (const char* sign : {"==", "!=", "<=", ">=", "<", ">"}) {
      if (!absl::ConsumePrefix(&clause, sign)) continue;
      relation = sign;
      break;
    }
    clause = absl::StripAsciiWhitespace(clause);
    std::vector<uint64_t> bound = take_numbers(clause);
    const bool is_prefix = clause == ".*";
    if (bound.empty() || !(clause.empty() || is_prefix)) {
      throw UserError("'" + clauses +
                      "' is not a range of versions such as 2.14.1, 2.14.* or >=2.13, <2.15");
    }
    std::vector<uint64_t> ours = numbers;
    if (!is_prefix) bound.resize(std::max(bound.size(), ours.size()));
    ours.resize(bound.size());
    is_inside &= relation == "!=" ? ours != bound
                 : ours == bound  ? relation.back() == '='
                                  : relation.front() == (ours < bound ? '<' : '>');
  }
  return is_inside;
}

std::string_view version_in(std::string_view description) {
  description = description.substr(0, description.find(" ("));
  return description.substr(description.rfind(' ') + 1);
}

}  // namespace tensorsift
