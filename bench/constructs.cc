#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/measurements.h"
#include "grammar/observations.h"
#include "reference/language/case_json.h"
#include "targets/printing/python_printer.h"

namespace tensorsift::bench {

void print_each_construct(const std::string& dialect_name) {
  const Dialect& dialect = builtin_dialect(dialect_name);
  const Grammar& grammar = grammar_of(dialect);
  for (const Template& form : grammar.templates()) {
    if (is_optional_part(form.construct.type) || form.construct.type == kHandlerType) continue;
    Node node = grammar.with_plain_operands({&form, "int"});
    for (Node& operand : node.children) {
      const std::string type = operand.construct->type;
      if (is_optional_part(type))
        operand = grammar.with_plain_operands(grammar.giving(type).back());
    }
    Case test_case = empty_python_case();
    add_observation(test_case, with_handler(std::move(node), grammar, true));
    if (form.is_change()) test_case.calls.push_back(test_case.calls[0]);
    std::cout << Json{{"label", form.construct.label},
                      {"python", form.python},
                      {"source", print_snippet(grammar.with_definitions(test_case), dialect)}}
              << '\n';
  }
}

}  // namespace tensorsift::bench
