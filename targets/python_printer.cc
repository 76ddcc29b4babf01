#include "targets/python_printer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "reference/errors.h"
#include "targets/python_literals.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

constexpr size_t kLineWidth = 100;

class Printer {
 public:
  explicit Printer(const Dialect& dialect) : dialect_(dialect) {}

  std::string snippet(const Case& test_case, Steps steps) {
    for (const Node& node : test_case.preamble) {
      if (node.kind == Kind::kDef) out_ += "\n";
      out_ += "\n";
      statement(node, 0);
    }
    differentiated_positions(test_case);
    out_ += "\n\n";
    line(0, "def f(" + absl::StrJoin(test_case.parameters, ", ") + "):");
    if (test_case.body.empty()) line(1, "pass");
    for (const Node& node : test_case.body) {
      statement(node, 1);
      if (steps == Steps::kReported && node.kind != Kind::kReturn) {
        line(1,
             "_step(" + (node.assigned_name() != nullptr ? *node.assigned_name() : "None") + ")");
      }
    }
    out_ += "\n\n";
    inputs(test_case);
    return imports() + helpers() + out_;
  }

 private:
  std::string imports() const {
    std::string text;
    if (absl::StrContains(out_, "SimpleNamespace("))
      text += "from types import SimpleNamespace\n\n";
    if (absl::StrContains(out_, "np.") || dialect_.imports.empty()) text += "import numpy as np\n";
    for (const std::string& import : dialect_.imports) text += import + "\n";
    return text;
  }

  // The functions that the dialect defines for its spellings, as far as they are called.
  std::string helpers() const {
    constexpr std::string_view kPrefix = "helper_";
    std::string text;
    for (const auto& [key, definition] : dialect_.literals) {
      if (key.starts_with(kPrefix) && absl::StrContains(out_, key.substr(kPrefix.size()) + "("))
        text += "\n\n" + definition;
    }
    return text;
  }

  // Where tensors carry no gradient flag, the snippet names the arguments to differentiate.
  void differentiated_positions(const Case& test_case) {
    if (dialect_.literals.contains("with_gradient")) return;
    std::vector<std::string> positions;
    for (size_t i = 0; i < test_case.parameters.size(); ++i) {
      const auto& array = test_case.calls[0][i].value.array;
      if (array && array->requires_grad) positions.push_back(std::to_string(i));
    }
    if (!positions.empty()) out_ += "\nDIFFERENTIATE = " + python_tuple(positions) + "\n";
  }

  void inputs(const Case& test_case) {
    line(0, "def inputs():");
    bool has_shared = false;
    std::vector<std::string> tuples;
    for (const Call& call : test_case.calls) {
      tuples.push_back(python_tuple(expressions(call)));
      for (const Node& argument : call) {
        walk(argument, [&](const Node& node) { has_shared |= node.kind == Kind::kVariable; });
      }
    }
    if (has_shared) {
      line(1, "calls = []");
      for (const Call& call : test_case.calls) {
        for (size_t i = 0; i < call.size(); ++i)
          line(1, test_case.parameters[i] + " = " + expression(call[i]));
        line(1, "calls.append(" + python_tuple(test_case.parameters) + ")");
      }
      line(1, "return calls");
    } else if (const std::string all = absl::StrJoin(tuples, ", "); all.size() + 13 <= kLineWidth) {
      line(1, "return [" + all + "]");
    } else {
      line(1, "return [");
      for (const std::string& tuple : tuples) line(2, tuple + ",");
      line(1, "]");
    }
  }

  void line(int depth, const std::string& text) {
    out_.append(static_cast<size_t>(depth) * 4, ' ').append(text).append("\n");
  }

  void block(const std::string& header, const Node& body, int depth) {
    line(depth, header + ":");
    const size_t before = out_.size();
    statement(body, depth + 1);
    if (out_.size() == before) line(depth + 1, "pass");
  }

  void statement(const Node& node, int depth) {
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
      default:
        throw Unmodelled("an expression where a statement is needed");
    }
  }

  std::string expression(const Node& node) const {
    const auto part = [&](int index) { return expression(node.children[index]); };
    switch (node.kind) {
      case Kind::kLiteral:
        return python_literal(node.value, dialect_);
      case Kind::kVariable:
        return node.name;
      case Kind::kApply:
        return application(node);
      case Kind::kTuple:
        return python_tuple(expressions(node.children));
      case Kind::kList:
        return "[" + listed(node.children) + "]";
      case Kind::kItem:
        return operand(node.children[0]) + "[" + bare(node.children[1]) + "]";
      case Kind::kSlice: {
        const auto bound = [&](int index) { return part(index) == "None" ? "" : part(index); };
        return bound(0) + ":" + bound(1) + (bound(2).empty() ? "" : ":" + bound(2));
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
      default:
        throw Unmodelled("a statement where an expression is needed");
    }
  }

  // Safe to put beside an operator or before a dot.
  std::string operand(const Node& node) const {
    const std::string text = expression(node);
    const bool is_loose =
        node.kind == Kind::kConditional || node.kind == Kind::kNot || text[0] == '-' ||
        (node.kind == Kind::kApply && node.form == Form::kOperator && node.name != "abs");
    return is_loose ? "(" + text + ")" : text;
  }

  // Where a tuple needs no parentheses.
  std::string bare(const Node& node) const {
    if (node.kind != Kind::kTuple || node.children.empty()) return expression(node);
    return listed(node.children) + (node.children.size() == 1 ? "," : "");
  }

  std::vector<std::string> expressions(std::span<const Node> nodes) const {
    std::vector<std::string> texts;
    texts.reserve(nodes.size());
    for (const Node& node : nodes) texts.push_back(expression(node));
    return texts;
  }

  std::string listed(std::span<const Node> nodes) const {
    return absl::StrJoin(expressions(nodes), ", ");
  }

  std::string parameter_list(std::span<const Node> parameters) const {
    return absl::StrJoin(parameters, ", ", [this](std::string* out, const Node& parameter) {
      out->append(parameter.name);
      if (!parameter.value.is_none()) out->append("=" + python_literal(parameter.value, dialect_));
    });
  }

  const std::string& spelling(const std::string& name, Form form) const {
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

  // Removes `keyword={hole}` from `text`, if the hole is written that way.
  static bool drop_keyword(std::string& text, const std::string& hole) {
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

  std::string application(const Node& node) const {
    std::string text = spelling(node.name, node.form);
    const std::vector<Parameter>& parameters = find_operator(node.name)->parameters;
    std::vector<std::pair<std::string, std::string>> holes;
    for (size_t i = 0; i < node.children.size(); ++i) {
      const Node& child = node.children[i];
      const std::string hole = "{" + (i < parameters.size() ? parameters[i].name : "out") + "}";
      const bool is_default =
          i < parameters.size() && parameters[i].default_value && child.kind == Kind::kLiteral &&
          expression(child) == python_literal(*parameters[i].default_value, dialect_);
      if (is_default && drop_keyword(text, hole)) continue;
      const bool is_bound = absl::StrContains(text, hole + ".") ||
                            absl::StrContains(text, hole + "[") ||
                            (node.form == Form::kOperator && !absl::StrContains(text, "("));
      holes.emplace_back(hole, is_bound ? operand(child) : expression(child));
    }
    return absl::StrReplaceAll(text, holes);
  }

  const Dialect& dialect_;
  std::string out_;
};

}  // namespace

std::string print_snippet(const Case& test_case, const Dialect& dialect, Steps steps) {
  return Printer(dialect).snippet(test_case, steps);
}

}  // namespace tensorsift
