#include "targets/printing/python_printer.h"

#include <absl/strings/str_join.h>

#include "targets/printing/construct_printer.h"
#include "targets/printing/python_code.h"

namespace tensorsift {
namespace {

constexpr size_t kLineWidth = 100;

void print_inputs(const Case& test_case, CodePrinter& code) {
  code.line(0, "\n\ndef inputs():");
  bool has_shared = test_case.is_catalogued;
  std::vector<std::string> tuples;
  for (const Call& call : test_case.calls) {
    tuples.push_back(python_tuple(code.expressions(call)));
    for (const Node& argument : call) {
      walk(argument, [&](const Node& node) { has_shared |= node.kind == Node::Kind::kVariable; });
    }
  }
  if (has_shared) {
    code.line(1, "calls = []");
    for (const Call& call : test_case.calls) {
      for (size_t i = 0; i < call.size(); ++i)
        code.line(1, test_case.parameters[i] + " = " + code.expression(call[i]));
      code.line(1, "calls.append(" + python_tuple(test_case.parameters) + ")");
    }
    code.line(1, "return calls");
  } else if (const std::string all = absl::StrJoin(tuples, ", "); all.size() + 13 <= kLineWidth) {
    code.line(1, "return [" + all + "]");
  } else {
    code.line(1, "return [");
    for (const std::string& tuple : tuples) code.line(2, tuple + ",");
    code.line(1, "]");
  }
}

}  // namespace

std::string print_snippet(const Case& test_case, const Dialect& dialect, Steps steps) {
  if (test_case.is_python()) return print_constructs(test_case, dialect).text;
  CodePrinter code(dialect);
  code.definitions(test_case, steps);
  print_inputs(test_case, code);
  return python_header(dialect, code.text()) + code.text();
}

}  // namespace tensorsift
