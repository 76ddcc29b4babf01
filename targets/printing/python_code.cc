#include "targets/printing/python_code.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "catalogue/input.h"
#include "reference/language/errors.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

// Removes `keyword={hole}` from `text`, if the hole is written that way.
bool drop_keyword(std::string& text, const std::string& hole) {
  const size_t equals = text.find("=" + hole);
  if (equals == std::string::npos) return false;
  size_t start = text.find_last_of("( ", equals) + 1;
  size_t end = equals + 1 + hole.size();
  if (text[start - 1] == ' ') {
    start -= 2;
  } else if (text[end] == ',') {
    end += 2;
  }
  text.erase(start, end - start);
  return true;
}

}  // namespace

std::vector<int> differentiated_positions(const Case& test_case, const Dialect& dialect) {
  std::vector<int> positions;
  if (dialect.literals.contains("with_gradient")) return positions;
  for (int i = 0; i < std::ssize(test_case.parameters); ++i) {
    const auto& array = test_case.calls[0][i].value.array;
    const std::optional<Input> input = input_of(test_case.calls[0][i]);
    if ((array && array->requires_grad) || (input && input->requires_grad)) positions.push_back(i);
  }
  return positions;
}

std::string python_header(const Dialect& dialect, std::optional<std::string_view> code) {
  const auto uses = [&code](const std::string& name) {
    return !code || code->find(name) != std::string_view::npos;
  };
  std::string text;
  if (uses("SimpleNamespace(")) text += "from types import SimpleNamespace\n\n";
  if (uses("np.") || dialect.imports.empty()) text += "import numpy as np\n";
  for (const std::string& import : dialect.imports) text += import + "\n";
  constexpr std::string_view kPrefix = "helper_";
  for (const auto& [key, definition] : dialect.literals) {
    if (key.starts_with(kPrefix) && uses(key.substr(kPrefix.size()) + "("))
      text += "\n\n" + definition;
  }
  return text;
}

void CodePrinter::definitions(const Case& test_case, Steps steps) {
  for (const Node& node : test_case.preamble) {
    const bool has_a_block = !node.children.empty() && node.children.back().kind == Kind::kBlock;
    text_ += has_a_block || (test_case.is_catalogued && absl::StrContains(node.name, "\n")) ? "\n\n"
                                                                                            : "\n";
    statement(node, 0);
  }
  std::vector<std::string> positions;
  for (int position : differentiated_positions(test_case, dialect_))
    positions.push_back(std::to_string(position));
  if (!positions.empty()) text_ += "\nDIFFERENTIATE = " + python_tuple(positions) + "\n";
  line(0, "\n\ndef f(" + absl::StrJoin(test_case.parameters, ", ") + "):");
  if (test_case.body.empty()) line(1, "pass");
  for (const Node& node : test_case.body) {
    statement(node, 1);
    if (steps == Steps::kReported && node.kind != Kind::kReturn)
      line(1, "_step(" + (node.assigned_name() != nullptr ? *node.assigned_name() : "None") + ")");
  }
}

void CodePrinter::line(int depth, const std::string& text) {
  text_.append(static_cast<size_t>(depth) * 4, ' ').append(text).append("\n");
}

void CodePrinter::block(const std::string& header, const Node& body, int depth) {
  line(depth, header + ":");
  const size_t before = text_.size();
  statement(body, depth + 1);
  if (text_.size() == before) line(depth + 1, "pass");
}

void CodePrinter::statement(const Node& node, int depth) {
  const auto part = [&](int index) { return expression(node.children[index]); };
  switch (node.kind) {
    case Kind::kAssign:
      return line(depth, part(0) + " = " + part(1));
    case Kind::kUpdate:
      return line(depth, absl::StrReplaceAll(spelling(node.name, Form::kOperator),
                                             {{"{x}", part(0)}, {" {y}", "= " + part(1)}}));
    case Kind::kIf:
      block("if " + part(0), node.children[1], depth);
      if (node.children[2].kind != Kind::kBlock || !node.children[2].children.empty()) {
        block("else", node.children[2], depth);
      }
      return;
    case Kind::kFor:
      return block("for " + node.name + " in " + part(0), node.children[1], depth);
    case Kind::kTry:
      block("try", node.children[0], depth);
      return block("except " + node.name, node.children[1], depth);
    case Kind::kDef:
      return block("def " + node.name + "(" + parameter_list(node.children[0].children) + ")",
                   node.children[1], depth);
    case Kind::kGlobal:
      return line(depth, "global " + node.name);
    case Kind::kNonlocal:
      return line(depth, "nonlocal " + node.name);
    case Kind::kReturn:
      return line(depth, "return " + bare(node.children[0]));
    case Kind::kBlock:
      for (const Node& child : node.children) statement(child, depth);
      return;
    case Kind::kEvaluate:
      return line(depth, part(0));
    case Kind::kOpaqueStatement:
      for (const absl::string_view text : absl::StrSplit(filled_in(node), '\n'))
        line(depth, std::string(text));
      return;
    default:
      throw Unmodelled("an expression where a statement is needed");
  }
}

std::string CodePrinter::expression(const Node& node) const {
  const auto part = [&](int index) { return expression(node.children[index]); };
  switch (node.kind) {
    case Kind::kLiteral:
      return python_literal(node.value, dialect_, holes_);
    case Kind::kVariable:
      return holes_ != nullptr ? holes_->variable(node.name) : node.name;
    case Kind::kApply:
      return application(node);
    case Kind::kTuple:
      return python_tuple(expressions(node.children));
    case Kind::kList:
      return "[" + listed(node.children) + "]";
    case Kind::kItem:
      return operand(node.children[0]) + "[" + bare(node.children[1]) + "]";
    case Kind::kSlice: {
      std::vector<std::string> bounds = expressions(node.children);
      std::ranges::replace(bounds, "None", "");
      return bounds[0] + ":" + bounds[1] + (bounds[2].empty() ? "" : ":" + bounds[2]);
    }
    case Kind::kAttribute:
      return operand(node.children[0]) + "." + node.name;
    case Kind::kCall:
      return part(0) + "(" + listed(std::span(node.children).subspan(1)) + ")";
    case Kind::kConditional:
      return operand(node.children[1]) + " if " + operand(node.children[0]) + " else " + part(2);
    case Kind::kNot:
      return "not " + operand(node.children[0]);
    case Kind::kComprehension:
      return "[" + part(0) + " for " + node.name + " in " + operand(node.children[1]) + "]";
    case Kind::kOpaque:
      return filled_in(node);
    default:
      throw Unmodelled("a statement where an expression is needed");
  }
}

std::string CodePrinter::operand(const Node& node) const {
  const std::string text = expression(node);
  const bool is_loose =
      node.kind == Kind::kConditional || node.kind == Kind::kNot || text[0] == '-' ||
      (node.kind == Kind::kApply && node.form == Form::kOperator && node.name != "abs") ||
      (node.kind == Kind::kOpaque && node.form == Form::kOperator);
  return is_loose ? "(" + text + ")" : text;
}

std::string CodePrinter::bare(const Node& node) const {
  if (node.kind != Kind::kTuple || node.children.empty()) return expression(node);
  return listed(node.children) + (node.children.size() == 1 ? "," : "");
}

std::vector<std::string> CodePrinter::expressions(std::span<const Node> nodes) const {
  std::vector<std::string> texts;
  texts.reserve(nodes.size());
  for (const Node& node : nodes) texts.push_back(expression(node));
  return texts;
}

std::string CodePrinter::listed(std::span<const Node> nodes) const {
  return absl::StrJoin(expressions(nodes), ", ");
}

std::string CodePrinter::parameter_list(std::span<const Node> parameters) const {
  return absl::StrJoin(parameters, ", ", [this](std::string* out, const Node& parameter) {
    out->append(parameter.name);
    if (!parameter.value.is_none()) out->append("=" + python_literal(parameter.value, dialect_));
  });
}

const std::string& CodePrinter::spelling(const std::string& name, Form form) const {
  const Operator* row = find_operator(name);
  require_modelled(row != nullptr, "an unknown operator");
  // Python's operators may meet only scalars, so a framework need not have them.
  for (const Dialect* dialect :
       {form == Form::kNumpy ? nullptr : &dialect_, &builtin_dialect("numpy")}) {
    const Support* support = dialect != nullptr ? dialect->support(*row) : nullptr;
    const Form own = form == Form::kNumpy ? Form::kFunction : form;
    if (support != nullptr && support->has(own))
      return support->spellings[static_cast<int>(own)][0];
  }
  throw Unmodelled("an operator that the dialect lacks");
}

std::string CodePrinter::filled_in(const Node& opaque) const {
  // Between these an expression needs no parentheses.
  static const RE2 opening(R"((?:[(\[{]|, |[^=!<>] ?= ?|\b(?:if|while|with) )$)");
  static const RE2 closing(R"(^(?:[)\]},]|:\n|$))");
  const std::vector<std::string> parts = absl::StrSplit(opaque.name, Node::kHole);
  std::string text = parts[0];
  for (size_t i = 0; i < opaque.children.size(); ++i) {
    const Node& child = opaque.children[i];
    if (child.kind == Kind::kBlock) {
      const std::string indentation = text.substr(text.rfind('\n') + 1);
      CodePrinter inner(dialect_);
      inner.statement(child, 0);
      const absl::string_view lines = absl::StripSuffix(inner.text(), "\n");
      text += lines.empty() ? "pass" : absl::StrReplaceAll(lines, {{"\n", "\n" + indentation}});
    } else {
      const bool stands_free =
          RE2::PartialMatch(parts[i], opening) && RE2::PartialMatch(parts[i + 1], closing);
      text += stands_free ? expression(child) : operand(child);
    }
    text += parts[i + 1];
  }
  return text;
}

std::string CodePrinter::application(const Node& node) const {
  std::string text = spelling(node.name, node.form);
  const std::vector<Parameter>& parameters = find_operator(node.name)->parameters;
  std::vector<std::pair<std::string, std::string>> holes;
  for (size_t i = 0; i < node.children.size(); ++i) {
    const Node& child = node.children[i];
    const std::string hole = "{" + (i < parameters.size() ? parameters[i].name : "out") + "}";
    const bool is_default = i < parameters.size() && parameters[i].default_value &&
                            child.kind == Kind::kLiteral && !child.value.is_tensor() &&
                            python_literal(child.value, dialect_) ==
                                python_literal(*parameters[i].default_value, dialect_);
    if (is_default && drop_keyword(text, hole)) continue;
    const bool is_bound = absl::StrContains(text, hole + ".") ||
                          absl::StrContains(text, hole + "[") ||
                          (node.form == Form::kOperator && !absl::StrContains(text, "("));
    holes.emplace_back(hole, is_bound ? operand(child) : expression(child));
  }
  return absl::StrReplaceAll(text, holes);
}

}  // namespace tensorsift
