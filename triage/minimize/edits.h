// Changes to a case that keep what the rest of it computes.
#pragma once

#include <span>

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

// The nodes of the preamble and the body, in the order of `walk_code`. An index into this list
// names the same node in a copy of the case.
std::vector<Node*> code_nodes(Case& test_case);

// Calls `edit` on every literal in the calls' arguments, and keeps what it gives.
void edit_arguments(Case& test_case, const std::function<Value(const Value&)>& edit);

// A new parameter, which every call passes `argument`.
Node add_parameter(Case& test_case, const Value& argument);
// `tensor.item()`, the plainest way to break a graph.
Node item_call(const Node& tensor);
// Drops parameters that nothing reads.
Case without_unused_parameters(Case test_case);
// Also drops assignments and definitions that nothing reads, even if they write or raise.
Case without_dead_code(Case test_case);

// Replaces these expressions of `test_case` by new parameters, whose arguments are values that the
// reference allows there. Nothing if some call gives one of them no value.
std::optional<Case> with_reference_values(const Case& test_case,
                                          std::span<const Node* const> expressions,
                                          const Dialect& dialect);

// A case of the body's statement `index` alone, called with `variables`.
Case statement_alone(const Case& test_case, int index, const Scope& variables);

// Gives parameters and variables short names, in order of appearance, that end in `suffix`.
Case with_tidy_names(Case test_case, const std::string& suffix = "");

}  // namespace tensorsift
