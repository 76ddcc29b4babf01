#include "triage/identity/trait_removal.h"

#include <algorithm>

#include "triage/identity/calls.h"
#include "triage/identity/constructs.h"
#include "triage/identity/graph_breaks.h"
#include "triage/identity/traits.h"
#include "triage/minimize/edits.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {
namespace {

// As far as the body is a straight line.
Case without_reassignments(Case test_case) {
  for (size_t i = 0; i < test_case.body.size(); ++i) {
    if (test_case.body[i].assigned_name() == nullptr) continue;
    const std::string fresh = test_case.fresh_name("v");
    const std::string old = std::exchange(test_case.body[i].children[0].name, fresh);
    for (Node& later : std::span(test_case.body).subspan(i + 1)) {
      walk(later, [&](Node& node) {
        if (node.kind == Node::Kind::kVariable && node.name == old) node.name = fresh;
      });
    }
  }
  return test_case;
}

// Moves the arguments that are computed into statements of their own, which go into `earlier`.
void unnest(Node& node, Case& names, std::vector<Node>& earlier) {
  // These run their parts only at times.
  if (node.kind == Node::Kind::kConditional || node.kind == Node::Kind::kComprehension) return;
  if (node.kind == Node::Kind::kBlock) {
    std::vector<Node> statements;
    for (Node& statement : node.children) {
      unnest(statement, names, statements);
      statements.push_back(std::move(statement));
    }
    node.children = std::move(statements);
    return;
  }
  for (Node& child : node.children) {
    unnest(child, names, earlier);
    if (!is_nested_in(node, child)) continue;
    const std::string name = names.parameters.emplace_back(names.fresh_name("v"));
    earlier.push_back(Node::assign(name, std::exchange(child, Node::variable(name))));
  }
}

Case without_nested_calls(Case test_case) {
  Case names = test_case;
  for (std::vector<Node>* statements : {&test_case.preamble, &test_case.body}) {
    Node block = Node::of(Node::Kind::kBlock, std::move(*statements));
    unnest(block, names, *statements);
    *statements = std::move(block.children);
  }
  return test_case;
}

std::vector<Case> without_operators(const Case& test_case, const Condition& condition,
                                    const Dialect& dialect) {
  std::vector<const Node*> uses;
  walk_code(test_case, [&](const Node& node) {
    if (node.kind != Node::Kind::kApply && node.kind != Node::Kind::kUpdate) return;
    if (std::ranges::count(condition.choices, node.name) > 0 ||
        std::ranges::count(condition.choices, kAnyOf + find_operator(node.name)->family) > 0)
      uses.push_back(&node);
  });
  std::optional<Case> patched =
      uses.empty() ? std::nullopt : with_reference_values(test_case, uses, dialect);
  return patched ? std::vector{*std::move(patched)} : std::vector<Case>{};
}

std::vector<Case> without_breaks(Case test_case, const Condition& condition,
                                 const Dialect& dialect) {
  bool has_changed = false;
  for (const GraphBreak kind : {GraphBreak::kTensorData, GraphBreak::kNumpy}) {
    if (std::ranges::count(condition.choices, name_of(kind)) == 0) continue;
    std::optional<Case> variant = with_breaks_replaced(test_case, kind, std::nullopt, dialect);
    if (!variant || !try_evaluate(*variant, dialect)) continue;
    test_case = *std::move(variant);
    has_changed = true;
  }
  return has_changed ? std::vector{std::move(test_case)} : std::vector<Case>{};
}

std::vector<Case> without_types(const Case& test_case, Container container,
                                const Condition& condition, const Dialect& dialect) {
  const auto is_named = [&condition](OperandType type) {
    return trait_of(type).property == condition.property &&
           (condition.choices.empty() ||
            std::ranges::count(condition.choices, trait_of(type).choices[0]) > 0);
  };
  std::set<OperandType> named = operand_types(test_case);
  std::erase_if(named, [&](OperandType type) { return !is_named(type); });
  std::vector<Case> variants;
  const auto add_variant = [&](const std::function<OperandType(OperandType)>& replacement) {
    std::map<OperandType, OperandType> replacements;
    for (const OperandType& type : named) replacements[type] = replacement(type);
    variants.push_back(with_operand_types(test_case, replacements));
  };
  if (named.empty()) return variants;
  if (container == Container::kNumpyScalar) {
    add_variant([](OperandType type) {
      return OperandType(Container::kPythonScalar, python_dtype(category_of(type.second)));
    });
  }
  for (const DType dtype : other_dtypes(*named.begin(), dialect)) {
    if (!is_named({container, dtype}))
      add_variant([=](OperandType) { return OperandType(container, dtype); });
  }
  return variants;
}

// All tensors of one dtype; or failing that, of one in each category.
std::vector<Case> with_fewer_dtypes(const Case& test_case) {
  const std::vector<OperandType> types = tensor_types(test_case);
  std::map<OperandType, OperandType> all;
  std::map<OperandType, OperandType> alike;
  for (const OperandType& type : types) {
    all[type] = types.back();
    for (const OperandType& other : types) {
      if (category_of(other.second) == category_of(type.second) && other != type)
        alike[std::min(type, other)] = std::max(type, other);
    }
  }
  std::vector<Case> variants = {with_operand_types(test_case, all)};
  if (!alike.empty()) variants.push_back(with_operand_types(test_case, alike));
  return variants;
}

Case with_default(Case test_case, const std::string& name) {
  walk_code(test_case, [&name](Node& node) {
    if (node.kind != Node::Kind::kApply) return;
    const std::vector<Parameter>& parameters = find_operator(node.name)->parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].name == name && parameters[i].default_value)
        node.children[i] = Node::literal(*parameters[i].default_value);
    }
  });
  return test_case;
}

}  // namespace

std::vector<Case> generic_cases(const Case& test_case, size_t order) {
  // Integers may be indices, which must stay in range.
  return {with_generic_values(test_case, kEveryDType, order),
          with_generic_values(test_case, kFloats | kComplexes, order)};
}

std::vector<Case> without_condition(const Case& test_case, const Divergence& divergence,
                                    const Condition& condition, const Dialect& dialect) {
  const std::string& property = condition.property;
  if (test_case.is_catalogued) return without_call_trait(test_case, condition, dialect);
  if (test_case.is_python() && property != kCallsProperty && property != kDynamicShapes)
    return without_constructs(test_case, condition, grammar_of(dialect));
  if (condition.text() == kParticularValues) return generic_cases(test_case, 0);
  if (property == kValueProperty) {
    for (const UnusualValue kind : unusual_values_in(test_case)) {
      if (condition.choices == std::vector{name_of(kind)}) return {without_values(test_case, kind)};
    }
  }
  if (property == kOperatorProperty) return without_operators(test_case, condition, dialect);
  if (const auto* type = std::ranges::find(kTypeProperties, property);
      type != kTypeProperties.end())
    return without_types(test_case, static_cast<Container>(type - kTypeProperties.begin()),
                         condition, dialect);
  if (property == kGraphBreakProperty) return without_breaks(test_case, condition, dialect);
  if (condition.text() == kReassignment) {
    const Case renamed = without_reassignments(test_case);
    return has_a_reassignment(renamed) ? std::vector<Case>{} : std::vector{renamed};
  }
  if (condition.text() == kNestedCall) {
    const Case flat = without_nested_calls(test_case);
    return has_a_nested_call(flat) ? std::vector<Case>{} : std::vector{flat};
  }
  if (property == kPreciseScalar) return {with_rounded_scalars(test_case).value_or(test_case)};
  if (property == kMixedDTypes) return with_fewer_dtypes(test_case);
  if (property == kArgumentProperty) return {with_default(test_case, condition.choices[0])};
  if (property == kSizeProperty)
    return {with_one_element(test_case, divergence.details.value("index", Shape{}))};
  Case variant = test_case;
  if (property == kLayoutProperty) {
    for (size_t i = 0; i < variant.parameters.size(); ++i)
      variant = with_literal_argument(variant, i, dialect);
  } else if (property == kCallsProperty) {
    variant.calls = {test_case.calls.at(divergence.call)};
  } else if (property == kDynamicShapes) {
    variant.dynamic = false;
  } else {
    return {};
  }
  return {variant};
}

}  // namespace tensorsift
