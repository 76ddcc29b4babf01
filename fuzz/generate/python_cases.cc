#include "fuzz/generate/python_cases.h"

#include <algorithm>

#include "grammar/observations.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

// A compilation costs as much as a dozen observations. A graph break costs another one, and inside
// a handler it loses the observations that follow.
constexpr size_t kMostObservations = 28;
constexpr double kBreaksPerCase = 1;
constexpr int kChangePercent = 40;
constexpr int kSecondCallPercent = 12;
constexpr int kDynamicPercent = 15;
constexpr int kPurePercent = 12;
// Of its turns, a construct keeps so many if the tracer never follows it, or if it has a finding.
constexpr double kShareIfUntraced = 0.12;
constexpr int kKnownConstructPercent = 25;
// Of the cases that have room for one, those with a graph break that is meant.
constexpr int kBreakPercent = 20;
constexpr int kMutantsPerCase = 12;

bool has_a_turn(const Template& form) {
  return form.construct.role == Construct::Role::kOperation &&
         !is_optional_part(form.construct.type) && form.construct.type != "pause" &&
         form.construct.type != kPlaceType;
}

Case with_risky_parts_last(Case test_case, const ConstructSteering& steering) {
  std::multimap<double, Positions> by_risk;
  for (Positions& part : independent_parts(test_case)) {
    double risk = 0;
    for (const size_t i : part) risk += steering.breaks_expected_in(test_case.body[i]);
    by_risk.emplace(risk, std::move(part));
  }
  std::vector<Node> body;
  for (const auto& [risk, part] : by_risk) {
    for (const size_t i : part) body.push_back(std::move(test_case.body[i]));
  }
  test_case.body = std::move(body);
  return test_case;
}

bool holds_a_change(const Case& test_case, const Grammar& grammar) {
  bool found = false;
  walk_code(test_case, [&](const Node& node) {
    const Template* form = node.construct ? grammar.template_of(node) : nullptr;
    found |= form != nullptr && form->is_change();
  });
  return found;
}

// Those inside `f` that hold no operation.
void add_operands(Node& node, const Grammar& grammar, std::vector<Node*>& operands) {
  const Template* form = node.is_opaque() ? grammar.template_of(node) : nullptr;
  for (size_t i = 0; form != nullptr && i < node.children.size(); ++i) {
    if (form->holes[i].is_outside) continue;
    if (labels_in(node.children[i]).empty()) {
      operands.push_back(&node.children[i]);
    } else {
      add_operands(node.children[i], grammar, operands);
    }
  }
}

}  // namespace

PythonGenerator::PythonGenerator(const Profile& profile, Choices& choices)
    : profile_(profile), choices_(choices) {}

const Template& PythonGenerator::next_template(const ConstructFiller& filler, bool is_change) {
  std::vector<const Template*>& remaining = remaining_[is_change];
  while (true) {
    if (remaining.empty()) {
      const std::vector<Template>& all = grammar_of(profile_.dialect).templates();
      const auto has_usual_uses = [this](const Template& form) {
        return std::ranges::any_of(
            grammar_of(profile_.dialect).taking(Production{&form, "int"}.type()),
            [](const Grammar::Consumer& use) {
              return use.production.form->holes[use.hole].is_usual;
            });
      };
      std::map<int, int> alternatives;
      for (const Template& form : all) ++alternatives[form.line];
      for (const Template& form : all) {
        if (!has_a_turn(form) || form.is_change() != is_change) continue;
        // A line with many alternatives gets more turns than another, but not that many more.
        const double turns = (2.0 + form.holes.size() / 2.0) * (has_usual_uses(form) ? 2 : 1) /
                             std::sqrt(alternatives[form.line]);
        remaining.insert(remaining.end(), std::max(1, static_cast<int>(turns)), &form);
      }
      choices_.shuffle(remaining);
    }
    const Template& form = *remaining.back();
    remaining.pop_back();
    const double traced = 1 - profile_.constructs.chance_of_break(form.construct.label);
    if (filler.allows(form) && choices_.fraction() < std::max(traced + 0.1, kShareIfUntraced))
      return form;
  }
}

void PythonGenerator::add_next(ConstructFiller& filler, Case& test_case, bool is_change) {
  const size_t length = test_case.body.size();
  do {
    test_case.body.resize(length);
    filler.observe(filler.observation_of(next_template(filler, is_change)));
  } while (profile_.constructs.holds_known(Node::of(
               Node::Kind::kBlock, {test_case.body.begin() + length, test_case.body.end()})) &&
           !choices_.percent(kKnownConstructPercent));
}

Case PythonGenerator::next() {
  const Grammar& grammar = grammar_of(profile_.dialect);
  const bool is_pure =
      !profile_.has_full_tracer || (profile_.has_pure_tracer && choices_.percent(kPurePercent));
  Case test_case = empty_python_case();
  ConstructFiller filler(profile_, choices_, test_case, is_pure);
  const bool has_a_change = !is_pure && choices_.percent(kChangePercent);
  if (has_a_change) add_next(filler, test_case, true);
  for (double breaks = 0;
       !has_a_change && breaks < kBreaksPerCase && test_case.body.size() < kMostObservations;) {
    add_next(filler, test_case, false);
    breaks += profile_.constructs.breaks_expected_in(test_case.body.back());
  }
  test_case = with_risky_parts_last(std::move(test_case), profile_.constructs);
  // All that was observed so far must then be rebuilt, and is read again on the other side.
  if (!is_pure && !has_a_change && choices_.percent(kBreakPercent)) {
    std::vector<const Template*> breaking;
    for (const Production& wrapper : grammar.giving(kWrapperType)) {
      if (wrapper.form->breaks_the_graph()) breaking.push_back(wrapper.form);
    }
    filler.observe(filler.observation_of(*choices_.pick(breaking)));
  }
  if (has_a_change || (!is_pure && choices_.percent(kSecondCallPercent)))
    test_case.calls.push_back(test_case.calls[0]);
  test_case.dynamic =
      profile_.features.has(Feature::kDynamicShapes) && choices_.percent(kDynamicPercent);
  return grammar.with_definitions(std::move(test_case));
}

Case mutate_python(const Case& original, const Profile& profile, Choices& choices) {
  const Grammar& grammar = grammar_of(profile.dialect);
  std::vector<Positions> parts = independent_parts(original);
  // A second change would hide whether the first is noticed.
  const auto changing = std::ranges::find_if(parts, [&](const Positions& part) {
    return holds_a_change(with_only(original, part), grammar);
  });
  const int count = changing == parts.end() ? kMutantsPerCase : 1;
  if (count == 1) parts = {Positions(*changing)};
  Case mutant = original;
  mutant.body.clear();
  ConstructFiller filler(profile, choices, mutant, is_pure(original));
  for (int i = 0; i < count; ++i) {
    std::map<std::string, Node> renamed;
    Case part = with_only(original, choices.pick(parts));
    std::vector<Node*> operands;
    for (Node& statement : part.body) add_operands(observed(statement), grammar, operands);
    // A variable stands in until the part's own are renamed, as the new operand may read others.
    if (!operands.empty()) {
      Node& changed = *choices.pick(operands);
      renamed["changed"] = filler.operand(changed.construct->type, kDeepestOperand, false);
      changed = Node::variable("changed");
    }
    for (const Node& statement : part.body)
      renamed[*statement.assigned_name()] =
          add_observation(mutant, with_variables(observed(statement), renamed));
  }
  return grammar.with_definitions(std::move(mutant));
}

}  // namespace tensorsift
