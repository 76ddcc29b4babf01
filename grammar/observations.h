// A case of the grammar is a list of observations: each statement assigns one, and `f` returns all.
#pragma once

#include <set>

#include "grammar/grammar.h"

namespace tensorsift {

// With no statement yet, and one call.
Case empty_python_case();
// Its one parameter, a tensor.
Node tensor_parameter();
// Gives the variable that holds it.
Node add_observation(Case& test_case, Node value);
Node variable_for(const Node& statement);
inline const Node& observed(const Node& statement) { return statement.children[1]; }
inline Node& observed(Node& statement) { return statement.children[1]; }

// Whether it suits a stage that takes and returns nothing but tensors.
bool is_pure(const Case& test_case);
bool is_handler(const Node& node);
// In one that observes an error's class, or with `keeps_the_error` its arguments too.
Node with_handler(Node node, const Grammar& grammar, bool keeps_the_error = false);
// In the place of all that the last statement observes, but for its handler or digest.
Case with_last_observation(Case test_case, Node value);
// Of the operations in it.
std::set<std::string> labels_in(const Node& root);
// Whether it and all below it are plain, and read no variable.
bool is_plain_throughout(const Node& root);

// Positions of statements.
using Positions = std::set<size_t>;

// The groups of statements that share no variable with another group.
std::vector<Positions> independent_parts(const Case& test_case);
Case with_only(Case test_case, const Positions& kept);
// Those that read them go too.
Case without_statements(Case test_case, const Positions& dropped);

}  // namespace tensorsift
