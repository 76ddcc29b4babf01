#include "targets/printing/construct_printer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "grammar/observations.h"
#include "targets/printing/python_code.h"

namespace tensorsift {
namespace {

using Lines = std::vector<std::string>;

// Whether `text` has that character outside all brackets and quotes.
bool has_at_top(std::string_view text, char wanted) {
  int depth = 0;
  char quote = 0;
  for (const char c : text) {
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (c == wanted && depth == 0) {
      return true;
    } else {
      depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    }
  }
  return false;
}

bool needs_parentheses(const std::string& text, const std::string& before,
                       const std::string& after) {
  static const RE2 opening(R"((?:^|[(\[{]|, |[^=!<> ] ?= ?|return )$)");
  static const RE2 closing(R"(^(?:[)\]},]|$))");
  if (text.empty()) return false;
  if (has_at_top(text, ',') || (absl::ascii_isdigit(text[0]) && after.starts_with('.')))
    return true;
  const bool is_loose = has_at_top(text, ' ') || text.find_first_of("-+~") == 0;
  return is_loose && !(RE2::PartialMatch(before, opening) && RE2::PartialMatch(after, closing));
}

// Optional parts are written into the text of their line, whose locals they share.
void flatten(const Node& node, std::string& text, std::vector<const Node*>& operands) {
  auto child = node.children.begin();
  for (const char c : node.name) {
    if (c == Node::kHole && is_optional_part(child->construct->type)) {
      flatten(*child++, text, operands);
      continue;
    }
    text += c;
    if (c == Node::kHole) operands.push_back(&*child++);
  }
}

std::string indented(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) absl::StrAppend(&text, "    ", line, "\n");
  return text;
}

class ConstructPrinter {
 public:
  PrintedConstructs print(const Case& test_case, const Dialect& dialect) && {
    std::vector<int> starts;
    std::string results;
    Lines body = {"y = x * 2 + 1"};
    for (const Node& statement : test_case.body) {
      starts.push_back(static_cast<int>(body.size()));
      const std::string name = fresh_name("v");
      assign(name, observed(statement), body);
      variables_[*statement.assigned_name()] = name;
      results += name + ", ";
    }
    starts.push_back(static_cast<int>(body.size()));
    // A tracer passes over a frame with no work on tensors, before a graph break or after it.
    body.push_back("return " + results + "y + 1");

    std::string code;
    for (const Node& definition : test_case.preamble) {
      const bool is_import =
          definition.name.starts_with("import") || definition.name.starts_with("from");
      absl::StrAppend(&code, is_import ? "" : "\n", definition.name, "\n");
    }
    code += "\nOBSERVE_PYTHON = True\n";
    for (const std::string& line : module_) code += line + "\n";
    code += "\n\ndef f(" + absl::StrJoin(parameters_, ", ") + "):\n";
    const std::string rest =
        indented(body) + "\n\ndef inputs():\n" + indented(inputs_of(test_case, dialect));
    code.insert(0, python_header(dialect, code + rest));
    for (int& start : starts) start += static_cast<int>(std::ranges::count(code, '\n')) + 1;
    return {code + rest, std::move(starts)};
  }

 private:
  Lines inputs_of(const Case& test_case, const Dialect& dialect) const {
    Lines lines = {"x = " + CodePrinter(dialect).expression(test_case.calls[0].at(0))};
    std::ranges::copy(arguments_, std::back_inserter(lines));
    const std::string call = "yield " + python_tuple(parameters_);
    lines.insert(lines.end(), test_case.calls.size() - 1, call);
    std::ranges::copy(change_, std::back_inserter(lines));
    lines.push_back(call);
    return lines;
  }

  std::string fresh_name(const std::string& stem) { return stem + std::to_string(++counts_[stem]); }

  std::string with_locals_named(const std::string& text, const std::string& result) {
    std::map<std::string, std::string> names = {{"", result}};
    std::string named;
    for (size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '$') {
        named += text[at];
        continue;
      }
      std::string stem;
      while (absl::ascii_isalpha(text[at + 1])) stem += text[++at];
      const auto [entry, is_new] = names.try_emplace(stem);
      if (is_new) entry->second = fresh_name(stem);
      if (is_new && "$" + stem == kArgumentLocal) parameters_.push_back(entry->second);
      named += entry->second;
    }
    return named;
  }

  void assign(const std::string& name, const Node& node, Lines& lines) {
    const std::string value = expression(node, lines, name);
    if (value != name) lines.push_back(name + " = " + value);
  }

  // Statements that it needs go into `lines` first.
  std::string expression(const Node& node, Lines& lines, std::string result = "") {
    if (node.kind == Node::Kind::kVariable)
      return variables_.try_emplace(node.name, node.name).first->second;
    std::string text;
    std::vector<const Node*> operands;
    flatten(node, text, operands);
    const bool is_statement = is_statement_text(text);
    if (is_statement && result.empty()) result = fresh_name("t");
    Lines sections = absl::StrSplit(with_locals_named(text, result), std::string(kSectionMark));
    sections.resize(3);
    std::span<const Node* const> next = operands;
    const Lines code = filled(sections[0], next, lines);
    const Lines declaration = filled(sections[1], next, module_);
    const auto argument = std::ranges::find_if(declaration, [](const std::string& line) {
      return line.starts_with(kArgumentLocal.substr(1));
    });
    module_.insert(module_.end(), declaration.begin(), argument);
    arguments_.insert(arguments_.end(), argument, declaration.end());
    std::ranges::copy(filled(sections[2], next, module_), std::back_inserter(change_));
    if (!is_statement) return absl::StrJoin(code, " ");
    std::ranges::copy(code, std::back_inserter(lines));
    return result;
  }

  Lines filled(const std::string& section, std::span<const Node* const>& operands, Lines& earlier) {
    static const RE2 assignment(R"(( *)(\w+) = \x00)");
    const auto take = [&operands]() -> const Node& {
      return *std::exchange(operands, operands.subspan(1))[0];
    };
    Lines lines;
    for (const absl::string_view piece : absl::StrSplit(section, '\n', absl::SkipEmpty())) {
      // Here an operand's statements can stand in its place, inside a `try`, a `with` or a loop.
      if (std::string indentation, name;
          RE2::FullMatch(std::string(piece), assignment, &indentation, &name)) {
        Lines inner;
        assign(name, take(), inner);
        for (const std::string& line : inner) lines.push_back(indentation + line);
        continue;
      }
      const Lines parts = absl::StrSplit(piece, Node::kHole);
      std::string line = parts[0];
      for (const std::string& after : std::span(parts).subspan(1)) {
        const std::string text = expression(take(), earlier);
        absl::StrAppend(&line, needs_parentheses(text, line, after) ? "(" + text + ")" : text,
                        after);
      }
      lines.push_back(std::move(line));
    }
    return lines;
  }

  std::map<std::string, int> counts_;
  std::map<std::string, std::string> variables_;
  Lines parameters_ = {"x"};
  Lines module_;
  Lines arguments_;
  Lines change_;
};

}  // namespace

PrintedConstructs print_constructs(const Case& test_case, const Dialect& dialect) {
  return ConstructPrinter().print(test_case, dialect);
}

}  // namespace tensorsift
