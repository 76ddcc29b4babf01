// Passes for cases of the Python grammar, whose nodes know their types.
#include <absl/strings/ascii.h>

#include <algorithm>

#include "grammar/observations.h"
#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

bool can_stand_alone(const Node& node) {
  return node.construct && !is_optional_part(node.construct->type) && !is_handler(node) &&
         node.construct->type != kDigestType;
}

bool makes_an_instance(const Node& node) {
  return node.is_opaque() && node.name.ends_with(')') && absl::ascii_isupper(node.name[0]);
}

// The nearest below `node` that have its type.
void add_stand_ins(const Node& node, const std::string& type, std::vector<Node>& found) {
  for (const Node& operand : node.children) {
    if (operand.construct->type == type) {
      found.push_back(operand);
    } else {
      add_stand_ins(operand, type, found);
    }
  }
}

}  // namespace

void drop_observations(Minimizer& minimizer) {
  const nlohmann::json path = minimizer.divergence().details.value("path", nlohmann::json::array());
  const size_t length = minimizer.best().body.size();
  if (path.size() > 1 && path[0] == "result" && path[1] < length) {
    for (const Positions& part : independent_parts(minimizer.best())) {
      if (part.contains(path[1].get<size_t>()))
        minimizer.attempt_part(with_only(minimizer.best(), part));
    }
  }
  for (size_t count = (length + 1) / 2; count > 0; count /= 2) {
    for (size_t end = minimizer.best().body.size(); end > 0; end -= std::min(end, count)) {
      Positions dropped;
      for (size_t i = end - std::min(end, count); i < end; ++i) dropped.insert(i);
      minimizer.attempt_part(without_statements(minimizer.best(), dropped));
    }
  }
}

void isolate_construct(Minimizer& minimizer) {
  const Grammar& grammar = grammar_of(minimizer.dialect());
  const Case before = minimizer.best();
  bool is_done = false;
  walk_code(before, [&](const Node& node) {
    const bool counts = !is_done && node.is_operation_of_grammar() && can_stand_alone(node);
    const Template* form = counts ? grammar.template_of(node) : nullptr;
    if (form == nullptr) return;
    is_done = minimizer.attempt(with_last_observation(with_only(before, {before.body.size() - 1}),
                                                      grammar.with_plain_operands({form, "int"})));
  });
}

void observe_operands(Minimizer& minimizer) {
  const Case before = minimizer.best();
  const std::function<bool(const Node&)> attempt_below = [&](const Node& node) {
    return std::ranges::any_of(node.children, [&](const Node& operand) {
      // An instance of a class is built by code of its own, however plain it is.
      if (labels_in(operand).empty() && !makes_an_instance(operand)) return false;
      return (can_stand_alone(operand) &&
              minimizer.attempt_part(with_last_observation(before, operand))) ||
             attempt_below(operand);
    });
  };
  if (attempt_below(observed(before.body.back()))) observe_operands(minimizer);
}

void inline_observations(Minimizer& minimizer) {
  for (size_t i = minimizer.best().body.size() - 1; i-- > 0;) {
    Case candidate = minimizer.best();
    const Node statement = candidate.body[i];
    const Node& value =
        is_handler(observed(statement)) ? observed(statement).children[0] : observed(statement);
    candidate.body.erase(candidate.body.begin() + i);
    for (Node& later : candidate.body)
      later = with_variables(later, {{*statement.assigned_name(), value}});
    minimizer.attempt(std::move(candidate));
  }
}

void plain_operands(Minimizer& minimizer) {
  const Grammar& grammar = grammar_of(minimizer.dialect());
  Case fixed = minimizer.best();
  fixed.dynamic = false;
  minimizer.attempt(std::move(fixed));
  for_each_code_node(minimizer, [&](size_t index, const Node& node) {
    if (!node.construct || node.construct->type == kDigestType) return;
    const auto attempt = [&](const Node& replacement) {
      Case candidate = minimizer.best();
      *code_nodes(candidate)[index] = replacement;
      return minimizer.attempt(std::move(candidate));
    };
    Case best = minimizer.best();
    const Node& before = *code_nodes(best)[index - 1];
    // With the only operation gone, nothing could be wrong.
    const bool is_all = best.body.size() == 1 && (!before.construct || is_handler(before));
    size_t turn = index;
    if (!is_all && !is_plain_throughout(node) &&
        attempt(grammar.plain_value(node.construct->type, turn)))
      return;
    // What changes between two calls must differ from what it was.
    if (!is_all && best.calls.size() > 1 && !is_plain_throughout(node) &&
        attempt(grammar.plain_value(node.construct->type, turn)))
      return;
    std::vector<Node> stand_ins;
    if (node.is_operation_of_grammar() || is_handler(node))
      add_stand_ins(node, node.construct->type, stand_ins);
    // Of plain operands, one says as much as another.
    const bool passes_on = is_handler(node) || node.name.find(kSectionMark) != std::string::npos;
    // A change that needs no second call is just a place, and the first place is the plainest.
    const Production argument{grammar.giving(kPlaceType)[0].form, node.construct->type};
    if (passes_on && node.construct->takes_any_type && !is_handler(node))
      stand_ins.push_back(argument.with({node.children.back()}));
    for (const Node& stand_in : stand_ins) {
      if ((passes_on || !is_plain_throughout(stand_in)) && attempt(stand_in)) return;
    }
  });
}

}  // namespace tensorsift
