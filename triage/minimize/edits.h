// Changes to a case that keep what the rest of it computes.
#pragma once

#include <span>

#include "reference/interpreter/oracle.h"

namespace tensorsift {

// The nodes of the preamble and the body, in the order of `walk_code`. An index into this list
// names the same node in a copy of the case.
std::vector<Node*> code_nodes(Case& test_case);

// The body; or if that is one `with` statement, its block.
std::vector<Node>& main_block(Case& test_case);

// Calls `edit` on every literal in the calls' arguments, and keeps what it gives.
void edit_arguments(Case& test_case, const std::function<Value(const Value&)>& edit);

// The same for the literal at `position` alone, counting through all calls. False if there is none.
bool edit_argument(Case& test_case, int position, const std::function<Value(const Value&)>& edit);
Node with_variables(Node root, const std::map<std::string, Node>& substitutes);

// The first value of each expression of `test_case` that the reference evaluates.
std::map<const Node*, Value> first_values(const Case& test_case, const Dialect& dialect);
// A literal that the reference allows in the place of `value`, if that is data. Tensors that the
// tape tracks become leaves that require gradients.
std::optional<Node> literal_for(const Value& value);

// A new parameter, which every call passes `argument`.
Node add_parameter(Case& test_case, const Value& argument);
// `tensor.item()`, the plainest way to break a graph.
Node item_call(const Node& tensor);
// Drops parameters that nothing reads.
Case without_unused_parameters(Case test_case);
// Also drops assignments and definitions that nothing reads, even if they write or raise.
Case without_dead_code(Case test_case);

// Replaces these expressions of `test_case` by new parameters, whose arguments are values that the
// oracle allows there. Nothing if some call gives one of them no value.
std::optional<Case> with_reference_values(const Case& test_case,
                                          std::span<const Node* const> expressions,
                                          const Oracle& oracle);

// A case of the body's statement `index` alone, called with `variables`.
Case statement_alone(const Case& test_case, int index, const Scope& variables);

// Gives parameters and variables short names, in order of appearance, that end in `suffix`.
Case with_tidy_names(Case test_case, const std::string& suffix = "");

}  // namespace tensorsift
