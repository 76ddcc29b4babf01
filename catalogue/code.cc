#include "catalogue/code.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <re2/re2.h>

#include <algorithm>

namespace tensorsift {
namespace {

bool is_in_a_word(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// Calls `visit` with the start and the text of each name or number outside of strings.
template <typename Visit>
void for_each_word(std::string_view code, const Visit& visit) {
  for (size_t at = 0; at < code.size();) {
    const size_t start = at++;
    if (code[start] == '"' || code[start] == '\'') {
      at = std::min(code.find(code[start], at), code.size()) + 1;
    } else if (is_in_a_word(code[start])) {
      const bool is_number = absl::ascii_isdigit(code[start]);
      while (at < code.size() && (is_in_a_word(code[at]) || (is_number && code[at] == '.'))) ++at;
      visit(start, code.substr(start, at - start));
    }
  }
}

bool is_a_member(std::string_view code, size_t start) {
  return start > 0 && code[start - 1] == '.';
}

// Or a keyword, either of which only looks like a variable.
bool is_a_label(std::string_view code, size_t start, std::string_view word) {
  const std::string_view rest = code.substr(start + word.size());
  return is_a_member(code, start) || (rest.starts_with('=') && !rest.starts_with("=="));
}

bool is_a_variable(std::string_view word) {
  return word.size() > 1 && (word[0] == 'x' || word[0] == 'v' || word[0] == 'm') &&
         std::ranges::all_of(word.substr(1), absl::ascii_isdigit);
}

std::string with_words(std::string_view code,
                       const std::function<std::string(std::string_view)>& edit) {
  std::string text;
  size_t copied = 0;
  for_each_word(code, [&](size_t start, std::string_view word) {
    if (is_a_label(code, start, word)) return;
    text.append(code.substr(copied, start - copied)).append(edit(word));
    copied = start + word.size();
  });
  return text.append(code.substr(copied));
}

size_t end_of_argument(std::string_view code, size_t at) {
  for (int depth = 0; at < code.size(); ++at) {
    const char c = code[at];
    if (c == '"' || c == '\'') at = std::min(code.find(c, at + 1), code.size() - 1);
    depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    if (depth < 0 || (depth == 0 && c == ',')) break;
  }
  return at;
}

// With the start of its name and the end of its value.
template <typename Visit>
void for_each_keyword(std::string_view code, const Visit& visit) {
  for_each_word(code, [&](size_t start, std::string_view word) {
    const std::string_view rest = code.substr(start + word.size());
    if (start > 0 && rest.starts_with('=') && !rest.starts_with("=="))
      visit(word, start, end_of_argument(code, start));
  });
}

void add_once(std::vector<std::string>& names, std::string_view name) {
  if (std::ranges::count(names, name) == 0) names.emplace_back(name);
}

}  // namespace

bool mentions(std::string_view code, std::string_view name) {
  bool found = false;
  for_each_word(code, [&](size_t start, std::string_view word) {
    found |= word == name && !is_a_label(code, start, word);
  });
  return found;
}

std::vector<std::string> variables_in(std::string_view code) {
  std::vector<std::string> names;
  for_each_word(code, [&](size_t start, std::string_view word) {
    if (is_a_variable(word) && !is_a_label(code, start, word)) add_once(names, word);
  });
  return names;
}

std::string with_variables_renamed(std::string_view code,
                                   const std::map<std::string, std::string>& names) {
  return with_words(code, [&names](std::string_view word) {
    const auto found = names.find(std::string(word));
    return found != names.end() ? found->second : std::string(word);
  });
}

std::string name_bound_by(std::string_view code) {
  static const RE2 assigned(R"(^(\w+) = )");
  static const RE2 imported(R"(^(?:from \S+ )?import (?:\S+ as )?(\w+))");
  static const RE2 defined(R"((?m)^(?:def|class) (\w+))");
  std::string name;
  for (const RE2* form : {&assigned, &imported, &defined}) {
    if (RE2::PartialMatch(code, *form, &name)) break;
  }
  return name;
}

bool writes(std::string_view code) {
  static const RE2 mark(R"([a-z0-9]_\(|\bout=|\binplace=True)");
  return name_bound_by(code).empty() || RE2::PartialMatch(code, mark);
}

std::vector<std::string> callees_in(std::string_view code) {
  std::vector<std::string> names;
  for_each_word(code, [&](size_t start, std::string_view word) {
    if (!code.substr(start + word.size()).starts_with('(')) return;
    while (word.size() > 1 && word.ends_with('_')) word.remove_suffix(1);
    add_once(names, word);
  });
  if (!names.empty()) return names;
  if (const std::string name = name_bound_by(code); !name.empty())
    code.remove_prefix(name.size() + 3);
  if (code.starts_with('(') && end_of_argument(code, 1) + 1 == code.size())
    code = code.substr(1, code.size() - 2);
  static const RE2 operand(R"(\b[xv]\d+(\[\d+\])?|-?\b([2-9]|\d[\w.])[\w.]*)");
  std::string outline(code);
  RE2::GlobalReplace(&outline, operand, "x");
  static const RE2 identity(R"(x [-+] 0|0 \+ x|x (\*|/|//|\*\*) 1|1 \* x)");
  return {RE2::FullMatch(outline, identity) ? "arithmetic that changes nothing" : outline};
}

std::vector<std::string> bare_method_calls_in(std::string_view code) {
  std::vector<std::string> calls;
  for_each_word(code, [&](size_t start, std::string_view word) {
    if (is_a_member(code, start) && code.substr(start + word.size()).starts_with("()"))
      add_once(calls, code.substr(start - 1, word.size() + 3));
  });
  return calls;
}

std::vector<Keyword> keywords_in(std::string_view code) {
  std::vector<Keyword> keywords;
  for_each_keyword(code, [&](std::string_view name, size_t start, size_t end) {
    const size_t value = start + name.size() + 1;
    keywords.push_back({std::string(name), std::string(code.substr(value, end - value))});
  });
  return keywords;
}

std::string without_keyword(std::string_view code, std::string_view name) {
  std::string text;
  size_t copied = 0;
  for_each_keyword(code, [&](std::string_view word, size_t start, size_t end) {
    if (word != name || start < copied) return;
    if (code.substr(0, start).ends_with(", ") && start >= copied + 2) {
      start -= 2;
    } else if (code.substr(end).starts_with(", ")) {
      end += 2;
    }
    text.append(code.substr(copied, start - copied));
    copied = end;
  });
  return text.append(code.substr(copied));
}

std::vector<std::string> with_a_layer_dropped(std::string_view code) {
  std::vector<std::string> shorter;
  for_each_word(code, [&](size_t start, std::string_view word) {
    if (word != "Sequential") return;
    const size_t first = start + word.size() + 1;
    for (size_t at = first, end = 0; at < code.size(); at = end + 2) {
      end = end_of_argument(code, at);
      const bool is_last = !code.substr(end).starts_with(", ");
      if (!is_last) shorter.push_back(std::string(code).erase(at, end + 2 - at));
      if (is_last && at > first) shorter.push_back(std::string(code).erase(at - 2, end - at + 2));
      if (is_last) break;
    }
  });
  return shorter;
}

std::string with_integers(std::string_view code, const std::function<int64_t(int64_t)>& edit) {
  return with_words(code, [&edit](std::string_view word) {
    int64_t number = 0;
    return absl::SimpleAtoi(std::string(word), &number) ? std::to_string(edit(number))
                                                        : std::string(word);
  });
}

}  // namespace tensorsift
