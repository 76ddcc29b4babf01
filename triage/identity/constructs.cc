#include "triage/identity/constructs.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>

#include "grammar/observations.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

constexpr const char* kTensorOperand = "tensor operand";
// Of other lines for one construct. If so many fail, and at most one passes, any will do.
constexpr size_t kMostStrangers = 6;
constexpr size_t kEnoughStrangers = 3;
constexpr int kNearLines = 12;
constexpr int kFewestSpacesInMessage = 2;

std::string trait_of_label(const std::string& label) {
  return Condition{kConstructProperty, {label}}.text();
}

// Of an observation such as `error KeyError('no such key')`.
std::string message_in(std::string observed_error) {
  static const RE2 wrapping(R"(^[^(]*\(['"]?|['"]?\)$)");
  RE2::GlobalReplace(&observed_error, wrapping, "");
  return absl::StrReplaceAll(normalized_message(observed_error, true), {{" or ", " / "}});
}

std::string message_trait(const Divergence& divergence) {
  const std::string& actual = divergence.actual;
  const size_t start = actual.find(' ') + 1;
  return Condition{
      kMessageProperty,
      {absl::StrCat(actual.substr(start, actual.find('(') - start), " '", message_in(actual),
                    kBeforeRightMessage, message_in(divergence.expected), "'")}}
      .text();
}

// A place, a change or a wrapper takes a value of any type, and may be wrong for only one.
bool passes_a_value_on(const Node& node) {
  return node.is_operation_of_grammar() && node.construct->takes_any_type;
}

std::string trait_of_held(const Node& node) {
  const std::string& type = node.construct->type;
  return Condition{kHeldProperty, {type.substr(0, type.find('['))}}.text();
}

// An optional part or a union says nothing by itself.
bool is_an_anchor(const Node& node) {
  return node.is_operation_of_grammar() && !is_optional_part(node.construct->type) &&
         node.name.size() > 1;
}

// That production on the operands of `node`. Nothing unless it takes all that are not plain.
std::optional<Node> in_place_of(const Node& node, const Production& other, const Grammar& grammar) {
  Node result = grammar.with_plain_operands(other);
  auto free = result.children.begin();
  for (const Node& operand : node.children) {
    const auto hole = std::find_if(free, result.children.end(), [&](const Node& plain) {
      return plain.construct->type == operand.construct->type;
    });
    if (hole != result.children.end()) {
      *hole = operand;
      free = hole + 1;
    } else if (!is_plain_throughout(operand)) {
      return std::nullopt;
    }
  }
  return result;
}

class ConstructWidening {
 public:
  ConstructWidening(const Experiment& failing, Deadline deadline)
      : grammar_(grammar_of(failing.dialect)),
        variants_(failing),
        deadline_(deadline),
        base_(failing.test_case),
        conditions_(construct_traits(base_, failing.divergence)) {}

  Conditions find() && {
    const std::vector<Node*> nodes = code_nodes(base_);
    std::set<std::string> anchors;
    for (const Node* node : nodes) {
      if (is_an_anchor(*node)) anchors.insert(node->construct->label);
      if (passes_a_value_on(*node)) conditions_.erase(trait_of_held(*node));
    }
    for (size_t index = 0; index < nodes.size(); ++index) {
      const Node& node = *nodes[index];
      const Template* form = node.is_operation_of_grammar() ? grammar_.template_of(node) : nullptr;
      if (form == nullptr || is_optional_part(node.construct->type) ||
          conditions_.erase(trait_of_label(node.construct->label)) == 0)
        continue;
      const bool is_outermost = !nodes[index - 1]->construct || is_handler(*nodes[index - 1]);
      const bool has_company = anchors.size() > anchors.count(node.construct->label);
      const auto [siblings, strangers] = substitutes(node, *form, is_outermost, has_company);
      Condition condition{kConstructProperty, {node.construct->label}};
      for (const Node& sibling : siblings) {
        if (run_with(index, sibling).failed())
          condition.choices.push_back(sibling.construct->label);
      }
      if (has_company && any_will_do(index, strangers, condition)) {
        anchors.erase(node.construct->label);
        continue;
      }
      conditions_.insert(condition.text());
      if (passes_a_value_on(node) && !fails_with_any_value(node, *form))
        conditions_.insert(trait_of_held(node));
    }
    return std::move(conditions_);
  }

 private:
  // Those of the same line or near it, and some from all over the grammar.
  std::pair<std::vector<Node>, std::vector<Node>> substitutes(const Node& node, const Template& own,
                                                              bool is_outermost,
                                                              bool has_company) const {
    const bool passes_on = own.variable == 'X';
    const bool is_a_place = own.construct.type == kPlaceType;
    std::vector<Node> siblings;
    std::vector<Node> strangers;
    int last_line = 0;
    for (const Template& form : grammar_.templates()) {
      // Lines that stand close together do like things, and may meet another construct's bug alike.
      const bool is_near = has_company && !passes_on && !own.is_leaf && form.line != last_line &&
                           std::abs(form.line - own.line) <= kNearLines;
      const bool is_sibling =
          form.line == own.line || is_near || (is_a_place && form.construct.type == kPlaceType);
      const bool is_alike = form.construct.role == Construct::Role::kOperation &&
                            form.line != last_line && form.is_leaf == own.is_leaf &&
                            form.is_change() == own.is_change() &&
                            form.breaks_the_graph() == own.breaks_the_graph() && !is_a_place;
      if (&form == &own || !(is_sibling || is_alike) || is_optional_part(form.construct.type) ||
          (passes_on && form.construct.type != own.construct.type))
        continue;
      for (const Production& other : passes_on
                                         ? std::vector<Production>{{&form, node.construct->type}}
                                         : Grammar::productions_of(form)) {
        if (!is_outermost && other.type() != node.construct->type) continue;
        std::optional<Node> substitute = in_place_of(node, other, grammar_);
        if (!substitute) continue;
        (is_sibling ? siblings : strangers).push_back(*std::move(substitute));
        last_line = form.line;
        break;
      }
    }
    // The shortest do least besides.
    std::ranges::sort(strangers, {},
                      [](const Node& other) { return std::pair(other.name.size(), other.name); });
    strangers.resize(std::min(strangers.size(), kMostStrangers));
    return {siblings, strangers};
  }

  CheckResult run(Case variant) const {
    if (Clock::now() > deadline_) return CheckResult::unknown("time ran out");
    return variants_.run(grammar_.with_definitions(std::move(variant)));
  }

  CheckResult run_with(size_t index, const Node& substitute) const {
    Case variant = base_;
    *code_nodes(variant)[index] = substitute;
    return run(std::move(variant));
  }

  bool fails_with_any_value(const Node& node, const Template& form) const {
    if (base_.body.size() > 1) return false;
    return std::ranges::all_of(std::array{"int", "list[str]"}, [&](const char* type) {
      return type == node.construct->type ||
             run(with_last_observation(base_, grammar_.with_plain_operands({&form, type})))
                 .failed();
    });
  }

  // Else those that fail are added to the condition.
  bool any_will_do(size_t index, const std::vector<Node>& strangers, Condition& condition) const {
    size_t failing = 0;
    size_t passing = 0;
    for (const Node& stranger : strangers) {
      const CheckResult result = run_with(index, stranger);
      passing += result.passed();
      if (passing > 1 && failing == 0) break;
      if (!result.failed()) continue;
      ++failing;
      condition.choices.push_back(stranger.construct->label);
    }
    return failing >= kEnoughStrangers && passing <= 1;
  }

  const Grammar& grammar_;
  Variants variants_;
  Deadline deadline_;
  Case base_;
  Conditions conditions_;
};

// What is not plain among the operands of a replaced node goes into `orphans`.
void make_plain(Node& node, const std::function<bool(const Node&)>& goes, const Grammar& grammar,
                std::vector<Node>& orphans, size_t& turn) {
  for (Node& operand : node.children) make_plain(operand, goes, grammar, orphans, turn);
  if (!goes(node)) return;
  const auto is_passed_on = [&node](const Node& operand) {
    return node.name.find(kSectionMark) != std::string::npos &&
           operand.construct->type == node.construct->type;
  };
  if (const auto operand = std::ranges::find_if(node.children, is_passed_on);
      operand != node.children.end()) {
    node = Node(*operand);
    return;
  }
  std::ranges::copy_if(node.children, std::back_inserter(orphans), [](const Node& operand) {
    return !labels_in(operand).empty() && !is_optional_part(operand.construct->type);
  });
  node = grammar.plain_value(node.construct->type, turn);
}

}  // namespace

std::vector<std::string> needed_labels(const Case& test_case) {
  std::vector<std::string> labels;
  walk_code(test_case, [&labels](const Node& node) {
    if (node.is_operation_of_grammar() && std::ranges::count(labels, node.construct->label) == 0)
      labels.push_back(node.construct->label);
  });
  if (!labels.empty()) return labels;
  const Node& root = observed(test_case.body.back());
  return {(is_handler(root) ? root.children.at(0) : root).construct->label};
}

Pattern construct_pattern(const Case& test_case) {
  Pattern pattern;
  for (const std::string& label : needed_labels(test_case)) pattern.insert(trait_of_label(label));
  return pattern;
}

Traits construct_traits(const Case& test_case, const Divergence& divergence) {
  Traits traits = construct_pattern(test_case);
  walk_code(test_case, [&traits](const Node& node) {
    if (!node.construct || node.construct->type == "pause") return;
    if (node.construct->role == Construct::Role::kEdge) traits.insert(kParticularValues);
    if (passes_a_value_on(node)) traits.insert(trait_of_held(node));
    for (const Node& operand : node.children) {
      if (operand.construct->type == "tensor") traits.insert(kTensorOperand);
    }
  });
  if (test_case.calls.size() > 1) traits.insert(kCallsProperty);
  if (test_case.dynamic) traits.insert(kDynamicShapes);
  if (divergence.is_within_tolerance) traits.insert(kWithinTolerance);
  const std::string way = divergence.details.value(kWayDetail, "");
  if (!way.empty()) traits.insert(Condition{kWayProperty, {way}}.text());
  if (way == "error text") traits.insert(message_trait(divergence));
  return traits;
}

std::vector<Case> without_constructs(const Case& test_case, const Condition& condition,
                                     const Grammar& grammar) {
  const bool is_about_values = condition.text() == kParticularValues;
  const bool is_about_held = condition.property == kHeldProperty;
  if ((!is_about_values && !is_about_held && condition.property != kConstructProperty) ||
      !grammar.holds(test_case))
    return {};
  const auto goes = [&](const Node& node) {
    if (is_about_held) return passes_a_value_on(node) && trait_of_held(node) == condition.text();
    return is_about_values ? node.construct->role == Construct::Role::kEdge
                           : std::ranges::count(condition.choices, node.construct->label) > 0;
  };
  Case variant = test_case;
  std::vector<Node> orphans;
  size_t turn = 0;
  for (Node& statement : variant.body)
    make_plain(observed(statement), goes, grammar, orphans, turn);
  // Without the construct they might hold a bug of their own. And plain operands may raise.
  for (Node& orphan : orphans) add_observation(variant, std::move(orphan));
  for (Node& statement : variant.body) {
    Node& root = observed(statement);
    if (!is_handler(root) && !is_pure(test_case)) root = with_handler(std::move(root), grammar);
  }
  return {grammar.with_definitions(std::move(variant))};
}

Conditions find_construct_conditions(const Experiment& failing, Deadline deadline) {
  const std::string way = failing.divergence.details.value(kWayDetail, "");
  const Condition own_way{kWayProperty, {way}};
  // A tracer writes each message in one place, whatever leads there. A bare value names no place.
  if (way == "error text" &&
      std::ranges::count(message_in(failing.divergence.actual), ' ') >= kFewestSpacesInMessage)
    return {own_way.text(), message_trait(failing.divergence)};
  Conditions conditions = ConstructWidening(failing, deadline).find();
  if (way == "value") conditions.insert(conditions.extract(own_way.text()).value() + " or type");
  return conditions;
}

}  // namespace tensorsift
