#include "catalogue/notation.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

namespace tensorsift {
namespace {

constexpr const char* kExpression =
    R"((?:[A-Z]\d{0,6}|\d{1,6})(?:[-+*/](?:[A-Z]\d{0,6}|\d{1,6}))*)";

const RE2& hole_form() {
  static const RE2 form(R"((<([a-z]+)(?::([^ <>]+))?(?: ([^ <>]+))?>))");
  return form;
}

std::vector<std::string> matches_in(const std::string& text, const RE2& form) {
  std::vector<std::string> matches;
  re2::StringPiece rest(text);
  for (std::string match; RE2::FindAndConsume(&rest, form, &match);) matches.push_back(match);
  return matches;
}

std::string mistake_in_holes(const std::string& row) {
  static const RE2 expression(kExpression);
  re2::StringPiece rest(row);
  for (std::string whole, kind; RE2::FindAndConsume(&rest, hole_form(), &whole, &kind);) {
    if (std::ranges::count(enum_names(TensorHole::Kind{}), kind) == 0)
      return "the unknown kind of tensor '" + kind + "'";
  }
  for (const TensorHole& hole : holes_in(row)) {
    const bool needs_a_bound = hole.kind >= TensorHole::Kind::kIndex;
    if (needs_a_bound != RE2::FullMatch(hole.bound, expression))
      return needs_a_bound ? "an index without its bound" : "a bound on what is no index";
    if (std::ranges::count(hole.sizes, "*") > 1) return "a tensor with * twice";
    for (const std::string& size : hole.sizes) {
      if (size != "*" && !RE2::FullMatch(size, expression)) return "the bad size '" + size + "'";
    }
  }
  return "";
}

}  // namespace

std::string with_choices_made(std::string_view row, const std::function<size_t(size_t)>& choose) {
  std::string text;
  for (size_t start = 0; (start = row.find("[|")) != std::string_view::npos;) {
    const size_t end = row.find("|]", start + 2);
    if (end == std::string_view::npos) break;
    const std::vector<std::string> alternatives =
        absl::StrSplit(std::string(row.substr(start + 2, end - start - 2)), '|');
    text.append(row.substr(0, start)).append(alternatives[choose(alternatives.size())]);
    row.remove_prefix(end + 2);
  }
  return text.append(row);
}

std::vector<TensorHole> holes_in(const std::string& row) {
  std::vector<TensorHole> holes;
  re2::StringPiece rest(row);
  for (std::string whole, kind, bound, sizes;
       RE2::FindAndConsume(&rest, hole_form(), &whole, &kind, &bound, &sizes);) {
    holes.push_back({enum_named<TensorHole::Kind>(kind), bound,
                     absl::StrSplit(sizes, ',', absl::SkipEmpty()),
                     row.size() - rest.size() - whole.size(), whole.size()});
  }
  return holes;
}

std::vector<std::string> size_names_in(const std::string& expression) {
  static const RE2 name(R"(([A-Z]\d*))");
  return matches_in(expression, name);
}

std::optional<int64_t> usual_size(const std::string& name) {
  return name.size() > 1 ? std::optional(std::stoll(name.substr(1))) : std::nullopt;
}

int64_t size_of(const std::string& expression, const Sizes& sizes) {
  for (const char* signs : {"+-", "*/"}) {
    const size_t at = expression.find_last_of(signs);
    if (at == std::string::npos) continue;
    const int64_t left = size_of(expression.substr(0, at), sizes);
    const int64_t right = size_of(expression.substr(at + 1), sizes);
    const char sign = expression[at];
    if (sign == '/') return left / std::max<int64_t>(right, 1);
    return sign == '*' ? left * right : sign == '+' ? left + right : left - right;
  }
  return absl::ascii_isdigit(expression[0]) ? std::stoll(expression) : sizes.at(expression);
}

std::vector<std::string> sizes_in_code(const std::string& row) {
  static const RE2 braced(std::string(R"(\{()") + kExpression + R"()\})");
  return matches_in(row, braced);
}

std::string with_sizes_in_code(std::string row, const Sizes& sizes) {
  std::map<std::string, std::string> spelt = {
      {"+", " + "}, {"-", " - "}, {"*", " * "}, {"/", " // "}};
  for (const auto& [name, size] : sizes) spelt[name] = std::to_string(size);
  for (const std::string& expression : sizes_in_code(row))
    absl::StrReplaceAll({{"{" + expression + "}", absl::StrReplaceAll(expression, spelt)}}, &row);
  return row;
}

std::string mistake_in(const std::string& row) {
  const std::string first = with_choices_made(row, [](size_t) { return 0; });
  if (first.find("[|") != std::string::npos || first.find("|]") != std::string::npos)
    return "a choice that is nested, or not closed";
  return mistake_in_holes(row);
}

}  // namespace tensorsift
