#include "grammar/templates.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/user_error.h"

namespace tensorsift {
namespace {

struct Alternative {
  std::string code;
  std::string choices;
};

// `[| a b |]` gives two, and `[= c d =]` follows the choice of the group before it.
std::vector<Alternative> alternatives_of(const Alternative& line) {
  static const RE2 group(R"((.*?)\[\| (.*?) \|\](.*))");
  static const RE2 follower(R"((.*?)\[= (.*?) =\](.*))");
  std::string before, words, after;
  if (!RE2::FullMatch(line.code, group, &before, &words, &after)) return {line};
  std::string between, followers, rest;
  const bool is_followed = RE2::FullMatch(after, follower, &between, &followers, &rest);
  const std::vector<std::string> choices = absl::StrSplit(words, ' ');
  const std::vector<std::string> paired = absl::StrSplit(followers, ' ');
  if (is_followed && paired.size() != choices.size()) throw UserError("its groups do not pair up");
  std::vector<Alternative> all;
  for (size_t i = 0; i < choices.size(); ++i) {
    const std::string end = is_followed ? absl::StrCat(between, paired[i], rest) : after;
    std::ranges::move(alternatives_of({absl::StrCat(before, choices[i], end),
                                       absl::StrCat(line.choices, " ", choices[i])}),
                      std::back_inserter(all));
  }
  return all;
}

// Of the optional part that `code` starts with.
size_t length_of_optional(std::string_view code) {
  int depth = 0;
  for (size_t i = 0; i + 1 < code.size(); ++i) {
    depth += (code.substr(i, 2) == "[?") - (code.substr(i, 2) == "?]");
    if (depth == 0) return i + 2;
  }
  throw UserError("an optional part is not closed");
}

std::string label_for(std::string text) {
  static const RE2 element(R"((\[[TK]\])?[!*]?>)");
  static const RE2 result(R"(\$(\W|$))");
  static const RE2 line_break(R"(\\n *)");
  RE2::GlobalReplace(&text, element, ">");
  RE2::GlobalReplace(&text, result, "v\\1");
  RE2::GlobalReplace(&text, line_break, "; ");
  text = absl::StrReplaceAll(text, {{"$", ""}, {":;", ":"}});
  // It separates the choices of a condition.
  if (absl::StrContains(text + " ", " or ")) throw UserError("it needs a name without ' or '");
  return text;
}

char variable_in(const Template& form) {
  static const RE2 variable(R"(\b([TKX])\b)");
  std::string types = form.construct.type;
  for (const Template::Hole& hole : form.holes) types += " " + hole.type;
  char found = 0;
  RE2::PartialMatch(types, variable, &found);
  return found;
}

bool starts_a_definition(const std::string& line) {
  static const RE2 start(R"(^(import |from |class [A-Z]|def |@|[A-Z]\w+ = ))");
  return RE2::PartialMatch(line, start);
}

std::string name_defined_by(const std::string& line) {
  static const RE2 name(R"(^(?:import .* as |from .* import |import |class |def )?(\w+))");
  std::string found;
  RE2::PartialMatch(line, name, &found);
  return found;
}

}  // namespace

bool is_statement_text(std::string_view text) {
  for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
    if (at + 1 == text.size() || !absl::ascii_isalpha(text[at + 1])) return true;
  }
  return false;
}

bool Template::is_change() const { return text.find(kSectionMark) != text.rfind(kSectionMark); }

bool Template::breaks_the_graph() const {
  return std::ranges::count(holes, "pause", &Hole::type) > 0;
}

void Rules::add(Template form, const std::string& code, const std::string& name) {
  static const RE2 hole(R"(^<([a-zA-Z][\w\[\]]*)([!*]?)>)");
  std::string shown;
  for (size_t at = 0; at < code.size();) {
    const std::string_view rest = std::string_view(code).substr(at);
    const auto add_hole = [&form](std::string type, const std::string& mark) {
      form.holes.push_back({std::move(type), mark == "!", mark == "*",
                            form.text.find(kSectionMark) != std::string::npos});
      form.text += Node::kHole;
    };
    size_t length = 1;
    if (std::string type, mark;
        rest[0] == '<' && RE2::PartialMatch(std::string(rest), hole, &type, &mark)) {
      length = type.size() + mark.size() + 2;
      shown += rest.substr(0, length);
      add_hole(type, mark);
    } else if (rest.starts_with("[?")) {
      length = length_of_optional(rest);
      const std::string part(rest.substr(2, length - 4));
      add_hole("?" + part, "");
      const auto is_the_part = [&](const Template& other) {
        return other.construct.type == "?" + part;
      };
      if (std::ranges::none_of(templates, is_the_part)) {
        add({.construct = {"?" + part}}, "", "");
        add({.construct = {"?" + part, "", Construct::Role::kOperation}}, part, "");
      }
    } else if (rest.starts_with("\\n")) {
      length = rest.find_first_not_of(' ', 2);
      shown += rest.substr(0, length);
      form.text += "\n" + std::string(4 * (length - 2), ' ');
    } else {
      shown += rest[0];
      form.text += rest[0];
    }
    at += length;
  }
  if (is_optional_part(form.construct.type) && !shown.empty()) {
    const size_t start = shown.find_first_not_of(", ");
    shown = "with " + shown.substr(start, shown.find_last_not_of(", ") + 1 - start);
  } else if (form.text.size() == 1 && form.holes.size() == 1) {
    shown += " as " + form.construct.type.substr(0, form.construct.type.find('['));
  }
  form.construct.label = label_for(name.empty() ? shown : name);
  form.variable = variable_in(form);
  templates.push_back(std::move(form));
}

void Rules::read(std::string_view file, bool is_frameworks) {
  static const RE2 rule(R"((?:3\.(\d+) )?([\w\[\]]+)(:| =| ~| \+) (.+?)(?:  # (.+))?)");
  for (const absl::string_view piece :
       absl::StrSplit(absl::string_view(file.data(), file.size()), '\n', absl::SkipWhitespace())) {
    const std::string line(piece);
    std::string python, type, mark, code, name;
    if (line[0] == '#') continue;
    if (!definitions.empty() && (line[0] == ' ' || definitions.back().name.empty())) {
      Definition& open = definitions.back();
      open.text += "\n" + line;
      if (open.name.empty()) open.name = name_defined_by(line);
    } else if (starts_a_definition(line)) {
      definitions.push_back({name_defined_by(line), line});
    } else if (!RE2::FullMatch(line, rule, &python, &type, &mark, &code, &name)) {
      throw UserError("'" + line + "' is no line of a grammar");
    } else if (type == "without") {
      if (std::erase_if(templates,
                        [&](const Template& form) { return form.construct.label == code; }) == 0)
        throw UserError("the grammar has no construct '" + code + "'");
    } else
      try {
        using enum Construct::Role;
        const Template form{.construct = {type, "",
                                          mark == " ="   ? kPlain
                                          : mark == " ~" ? kEdge
                                                         : kOperation},
                            .is_leaf = mark != ":",
                            .python = python.empty() ? 0 : std::stoi(python),
                            .line = ++lines_,
                            .is_frameworks = is_frameworks};
        for (const Alternative& alternative : alternatives_of({code}))
          add(form, alternative.code, name.empty() ? "" : name + alternative.choices);
      } catch (const UserError& error) {
        throw UserError("'" + line + "': " + error.what());
      }
  }
}

}  // namespace tensorsift
