// A case that is made from a catalogue: a line of opaque statements that returns a tuple of its
// variables. Its preamble has the definitions and the models that these mention.
#pragma once

#include <span>

#include "catalogue/input.h"

namespace tensorsift {

Case empty_program(size_t calls = 1);

inline Node row_statement(std::string code) {
  return {Node::Kind::kOpaqueStatement, std::move(code)};
}
// A user's own code. A definition is never edited, and findings name a statement by its `label`.
Node given_code(std::string code, std::string label = "");
bool is_given(const Node& node);
inline const std::string& label_of(const Node& given) { return given.construct->label; }

// Without the `return`.
inline std::span<const Node> statements_of(const Case& program) {
  return std::span(program.body).first(program.body.size() - 1);
}
void add_statement(Case& program, std::string code);

std::vector<std::string> results_of(const Case& program);
Case with_results(Case program, const std::vector<std::string>& names);

// Its statements, and its preamble but for what is given.
std::string code_of(const Case& program);
// Edits the statements and the models.
Case with_code(Case program, const std::function<std::string(const std::string&)>& edit);
// A name with this first letter that is not in use.
std::string fresh_variable(const Case& program, char letter);

// Gives the name of the new parameter. `arguments` has one for each call.
std::string add_argument(Case& program, std::span<const Node> arguments);
// Of the first call.
std::vector<Input> inputs_of(const Case& program);
// In elements.
int64_t largest_input(const Case& program);
Case with_inputs(Case program, const Dialect& dialect, const std::function<void(Input&)>& edit);

// In the inputs, and if `also_in_code` among the integers of the code.
Case with_sizes_changed(Case program, const Dialect& dialect,
                        const std::function<int64_t(int64_t)>& resize, bool also_in_code);

// Without what no result needs, and with its variables numbered in order. A write stays if it
// mentions a variable that may share memory with a needed one, or always unless `drops_writes`.
Case tidied(Case program, bool drops_writes = false);

// All in one function. They have the same options, and equally many calls.
Case joined(std::span<const Case> programs);

}  // namespace tensorsift
