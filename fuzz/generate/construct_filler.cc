#include "fuzz/generate/construct_filler.h"

#include <absl/strings/match.h>
#include <re2/re2.h>

#include <algorithm>

#include "grammar/observations.h"
#include "reference/language/case_json.h"

namespace tensorsift {
namespace {

constexpr int kDraws = 24;
// An error's text is often not CPython's, and would keep its class from being looked at.
constexpr double kShareOfWholeErrors = 0.45;
constexpr int kConsumedPercent = 35;
constexpr int kUsualUsePercent = 55;
// A tracer must repeat a write to an argument or a global afterwards, in code of its own.
constexpr int kWrittenOutsidePercent = 50;

int percent_of_element(const std::string& element) {
  return element == "str" ? 25 : element == "tensor" ? 18 : element == "int" ? 60 : 100;
}

// It then mostly goes on to write to it.
bool binds_its_first_operand(const Template& form) {
  static const RE2 binding(R"(^(\$\w* = )+\x00\n)");
  return form.variable != 'X' && RE2::PartialMatch(form.text, binding);
}

bool has_tensors(const Template& form) {
  return form.is_frameworks || form.breaks_the_graph() ||
         absl::StrContains(form.construct.type, "tensor") ||
         std::ranges::any_of(form.holes, [](const Template::Hole& hole) {
           return absl::StrContains(hole.type, "tensor");
         });
}

}  // namespace

ConstructFiller::ConstructFiller(const Profile& profile, Choices& choices, Case& test_case,
                                 bool is_pure)
    : profile_(profile),
      grammar_(grammar_of(profile.dialect)),
      choices_(choices),
      case_(test_case),
      is_pure_(is_pure) {}

bool ConstructFiller::allows(const Template& form) const {
  return form.python <= profile_.python_minor &&
         !(is_pure_ && (has_tensors(form) || form.has_argument() || form.construct.type == "sink"));
}

bool ConstructFiller::fits(const Production& production, bool is_outside) {
  const Template& form = *production.form;
  if (!allows(form) || form.is_change() || (is_pure_ && production.element == "tensor") ||
      (is_outside && (form.has_argument() || is_statement_text(form.text))))
    return false;
  // A template has one production for each element, and together they get the chance of one.
  const bool is_given = form.variable == 'X' || production.type() != form.construct.type;
  if (!is_given && !choices_.percent(percent_of_element(production.element))) return false;
  return form.construct.role != Construct::Role::kOperation ||
         choices_.fraction() < profile_.constructs.chance_as_operand(form.construct.label);
}

std::optional<Production> ConstructFiller::draw(
    const std::string& type, bool is_outside,
    const std::function<bool(const Template&)>& is_wanted) {
  std::vector<const Production*> wanted;
  for (const Production& production : grammar_.giving(type)) {
    if (is_wanted(*production.form)) wanted.push_back(&production);
  }
  for (int i = 0; i < kDraws && i < 2 * wanted.size(); ++i) {
    const Production& production = *choices_.pick(wanted);
    if (fits(production, is_outside)) return production;
  }
  return std::nullopt;
}

std::optional<Node> ConstructFiller::variable_of(const std::string& type) {
  std::vector<Node> variables;
  if (type == "tensor") variables.push_back(tensor_parameter());
  for (const Node& statement : case_.body) {
    if (observed(statement).construct->type == type) variables.push_back(variable_for(statement));
  }
  return variables.empty() ? std::nullopt : std::optional(choices_.pick(variables));
}

Node ConstructFiller::operand(const std::string& type, int depth, bool is_outside) {
  const auto has_role = [](Construct::Role role) {
    return [role](const Template& form) { return form.construct.role == role; };
  };
  const auto is_any = [](const Template&) { return true; };
  const bool is_inside = !is_outside && !is_pure_;
  std::optional<Production> chosen;
  if (is_optional_part(type)) {
    chosen = draw(
        type, is_outside,
        has_role(choices_.percent(55) ? Construct::Role::kOperation : Construct::Role::kPlain));
  } else if (type == "pause") {
    chosen = draw(type, is_outside, is_any);
  } else if (depth >= -kDeepestOperand) {
    // Elements of collections, and operands of operands, are mostly plain.
    const bool is_top = depth == kDeepestOperand;
    const bool is_varied = choices_.fraction() < profile_.constructs.variety();
    const int usual = is_top ? 1 : 0;
    const int unusual = is_varied ? 1 : 0;
    const int inside = is_inside ? 1 : 0;
    const int nested = is_outside ? 0 : std::max(depth, 0);
    switch (choices_.weighted({is_top ? 30 : 90, 26, unusual * (8 + 18 * usual),
                               unusual * 5 * nested, inside * (4 + 16 * usual),
                               inside * (1 + 3 * usual), unusual * usual * nested})) {
      case 1:
        chosen = draw(type, is_outside, has_role(Construct::Role::kEdge));
        if (chosen) break;
        // The type has no edges, so its kinds are all the variety that it has.
        [[fallthrough]];
      case 2:
        chosen = draw(type, is_outside, [](const Template& form) {
          return form.is_leaf && form.construct.role == Construct::Role::kOperation;
        });
        break;
      case 3:
        chosen = draw(type, is_outside, [](const Template& form) { return !form.is_leaf; });
        break;
      case 4:
        return from_outside(type, depth);
      case 5:
        if (std::optional<Node> variable = variable_of(type)) return *variable;
        break;
      case 6:
        chosen = draw(kWrapperType, false, is_any);
        break;
      default:
        break;
    }
  }
  if (!chosen) chosen = draw(type, is_outside, has_role(Construct::Role::kPlain));
  if (!chosen) {
    size_t turn = 0;
    return grammar_.plain_value(type, turn);
  }
  // What only passes its operand on, or wraps it in a union, leaves it its depth.
  const bool passes_on =
      chosen->form->variable == 'X' || is_optional_part(type) || chosen->form->text.size() == 1;
  if (chosen->form->variable == 'X') chosen->element = type;
  return filled(*chosen, passes_on ? depth : depth - 1, is_outside);
}

Node ConstructFiller::from_outside(const std::string& type, int depth) {
  const auto is_any = [](const Template&) { return true; };
  Production place = grammar_.giving(kPlaceType)[0];
  if (choices_.percent(30)) place = draw(kPlaceType, false, is_any).value_or(place);
  place.element = type;
  return filled(place, depth, false);
}

Node ConstructFiller::written_operand(const std::string& type, int depth) {
  if (choices_.percent(kWrittenOutsidePercent)) return from_outside(type, depth);
  Node value = operand(type, depth, false);
  const bool is_seen_later =
      value.kind == Node::Kind::kVariable || value.name.find(kSectionMark) != std::string::npos;
  return is_seen_later ? value : observe(std::move(value));
}

Node ConstructFiller::filled(const Production& production, int depth, bool is_outside) {
  const Template& form = *production.form;
  std::vector<Node> operands;
  for (size_t i = 0; i < form.holes.size(); ++i) {
    const Template::Hole& hole = form.holes[i];
    const std::string type = production.hole_type(i);
    if (form.is_change() && i > 0 && hole.type == "X") {
      operands.push_back(slightly_changed(operands[0]));
    } else if (hole.is_written && !is_outside && !is_pure_) {
      operands.push_back(written_operand(type, depth));
    } else if (i == 0 && binds_its_first_operand(form) && !is_outside && !is_pure_ &&
               choices_.percent(kWrittenOutsidePercent / 2)) {
      operands.push_back(from_outside(type, depth));
    } else {
      operands.push_back(operand(type, depth, is_outside || hole.is_outside));
    }
  }
  return production.with(std::move(operands));
}

Node ConstructFiller::slightly_changed(Node value) {
  const Json before = to_json(value);
  for (int attempt = 0; attempt < kDraws && to_json(value) == before; ++attempt) {
    std::vector<Node*> nodes;
    walk(value, [&nodes](Node& node) { nodes.push_back(&node); });
    Node& node = choices_.percent(30) ? value : *choices_.pick(nodes);
    node = operand(node.construct->type, kDeepestOperand, true);
  }
  return value;
}

std::optional<Node> ConstructFiller::consumed(const Node& value, Use use) {
  std::vector<const Grammar::Consumer*> consumers;
  for (const Grammar::Consumer& consumer : grammar_.taking(value.construct->type)) {
    const Template& form = *consumer.production.form;
    const bool is_wanted = use == Use::kUsual   ? form.holes[consumer.hole].is_usual
                           : use == Use::kUnion ? form.text.size() == 1
                                                : !form.is_leaf || form.construct.type == "sink";
    if (is_wanted) consumers.push_back(&consumer);
  }
  for (int i = 0; i < kDraws && !consumers.empty(); ++i) {
    const auto& [production, hole] = *choices_.pick(consumers);
    if (!fits(production, false)) continue;
    Node node = filled(production, kDeepestOperand, false);
    const bool is_local = value.name.find(kSectionMark) == std::string::npos;
    node.children[hole] =
        production.form->holes[hole].is_written && !is_pure_ && is_local ? observe(value) : value;
    return use == Use::kUnion ? used(node) : node;
  }
  return std::nullopt;
}

Node ConstructFiller::used(const Node& value) {
  // The few unions lead on to most consumers.
  std::optional<Node> node = choices_.percent(25) ? consumed(value, Use::kUnion) : std::nullopt;
  if (!node) node = consumed(value, Use::kAny);
  return node.value_or(value);
}

Node ConstructFiller::observation_of(const Template& form) {
  Production production{&form};
  // The type of a random hole, so that each type is as common as its uses.
  while (form.variable == 'X' &&
         (production.element.empty() || is_optional_part(production.element))) {
    const Template& other = grammar_.templates()[choices_.below(grammar_.templates().size())];
    if (other.holes.empty() || other.variable == 'X' || !allows(other) ||
        other.breaks_the_graph() || other.is_frameworks)
      continue;
    production.element = Production{&other, choices_.pick({"int", "int", "str"})}.hole_type(
        choices_.below(other.holes.size()));
    if (grammar_.giving(production.element).empty()) production.element.clear();
  }
  if (form.variable == 'T' || form.variable == 'K') {
    production.element = std::array{"int", "str", "tensor"}[choices_.weighted(
        {percent_of_element("int"), percent_of_element("str"),
         form.variable == 'T' && !is_pure_ ? percent_of_element("tensor") : 0})];
  }
  const Node node = filled(production, kDeepestOperand, false);
  const bool needs_a_use = form.is_leaf || (form.is_change() && choices_.percent(70));
  if (std::optional<Node> usual =
          choices_.percent(kUsualUsePercent) ? consumed(node, Use::kUsual) : std::nullopt)
    return *usual;
  return needs_a_use || choices_.percent(kConsumedPercent) ? used(node) : node;
}

Node ConstructFiller::observe(Node value) {
  if (is_pure_) {
    const Production digest{grammar_.giving(kDigestType)[0].form, value.construct->type};
    value = digest.with({std::move(value)});
  }
  return add_observation(
      case_,
      with_handler(std::move(value), grammar_,
                   choices_.fraction() < kShareOfWholeErrors * profile_.constructs.variety()));
}

}  // namespace tensorsift
