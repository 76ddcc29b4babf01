// The minimizer's passes. Each proposes simpler cases; the minimizer keeps those that still fail.
#pragma once

#include "triage/minimize/edits.h"
#include "triage/minimize/minimizer.h"
#include "triage/minimize/operand_edits.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {

// code.cc
void drop_calls(Minimizer& minimizer);
void drop_results(Minimizer& minimizer);
void isolate_statement(Minimizer& minimizer);
void drop_statements(Minimizer& minimizer);
void replace_expressions(Minimizer& minimizer);
void inline_temporaries(Minimizer& minimizer);
// Other names for a variable, and numbers that are passed in or kept in one.
void inline_constants(Minimizer& minimizer);

// python.cc
// A tracer that meets the same code twice may do just as well with two calls.
void repeated_code_to_calls(Minimizer& minimizer);
// Lists, dicts and objects, where a plainer loop, effect or use will do.
void drop_collections(Minimizer& minimizer);

// data.cc
void plain_arguments(Minimizer& minimizer);
void shrink_shapes(Minimizer& minimizer);
void plain_values(Minimizer& minimizer);
// So that "wrong at -0.0" and "wrong everywhere" come down to different cases.
void ordinary_values(Minimizer& minimizer);

// operands.cc
// Uses of one operator together, for a fault that needs them to be alike.
void plain_repeats(Minimizer& minimizer);
void plain_operators(Minimizer& minimizer);
// The numbers in the code, such as lengths and positions.
void plain_constants(Minimizer& minimizer);
void plain_scalars(Minimizer& minimizer);
void plain_dtypes(Minimizer& minimizer);

// opaque.cc
void drop_preamble(Minimizer& minimizer);
// From either end, in halves and then ever smaller parts. A traced model has hundreds.
void cut_statements(Minimizer& minimizer);
// Those of a call, such as the layers of a Sequential, and its keywords.
void drop_operands(Minimizer& minimizer);
// A batch, length or width, wherever the code or an argument has it.
void shrink_sizes(Minimizer& minimizer);
// Small ones that are computed or drawn.
void literal_arguments(Minimizer& minimizer);
void plain_floats(Minimizer& minimizer);
void round_values(Minimizer& minimizer);

// constructs.cc
void drop_observations(Minimizer& minimizer);
// One operation alone, on plain operands.
void isolate_construct(Minimizer& minimizer);
void observe_operands(Minimizer& minimizer);
void inline_observations(Minimizer& minimizer);
void plain_operands(Minimizer& minimizer);

// rows.cc
void keep_wrong_result(Minimizer& minimizer);
// Options, dynamic shapes and a second call.
void drop_settings(Minimizer& minimizer);
void isolate_row_statement(Minimizer& minimizer);
void cut_row_statements(Minimizer& minimizer);
// So that an operator which only has to be there is no condition.
void plain_row_statements(Minimizer& minimizer);
// Keywords, dtypes, layouts and gradients.
void drop_row_layers(Minimizer& minimizer);
void drop_row_traits(Minimizer& minimizer);
void shrink_inputs(Minimizer& minimizer);

// recipes.cc
void least_sizes(Minimizer& minimizer);
// Toward small whole numbers.
void plain_ranges(Minimizer& minimizer);

// Calls `visit` with the index of each node of the best case and a copy of that node. The case
// may change in between.
template <typename Visit>
void for_each_code_node(Minimizer& minimizer, const Visit& visit) {
  for (size_t index = 0;; ++index) {
    Case copy = minimizer.best();
    const std::vector<Node*> nodes = code_nodes(copy);
    if (index >= nodes.size()) return;
    visit(index, *nodes[index]);
  }
}

// What no longer feeds the result may still matter, by writing or raising.
inline bool attempt_tidy(Minimizer& minimizer, const Case& candidate) {
  return minimizer.attempt(without_dead_code(candidate)) ||
         minimizer.attempt(without_unused_parameters(candidate));
}

inline Case with_node(Case test_case, size_t index, Node replacement) {
  *code_nodes(test_case)[index] = std::move(replacement);
  return without_unused_parameters(std::move(test_case));
}

}  // namespace tensorsift
