#include "triage/identity/traits.h"

#include <algorithm>

#include "reference/language/case_json.h"
#include "triage/identity/graph_breaks.h"
#include "triage/identity/structure.h"
#include "triage/minimize/cost.h"
#include "triage/minimize/edits.h"
#include "triage/minimize/minimizer.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {
namespace {

// By Container.
constexpr std::array kTypeProperties = {"dtype", "ndarray", "NumPy scalar", "Python scalar"};
constexpr const char* kLayoutProperty = "layout";
// A vector of eight floats is the first that a kernel may treat in its own way.
constexpr std::array kSizeSteps = {2, 8};

void add(Traits& traits, const std::string& property, const std::string& choice) {
  traits.insert(Condition{property, {choice}}.text());
}

bool has_mixed_dtypes(const Application& use) {
  std::set<DType> dtypes;
  for (const OperandClass& operand : use.operands) {
    if (operand.container == Container::kTensor) dtypes.insert(operand.dtype);
  }
  return dtypes.size() > 1;
}

void add_operators(const Case& test_case, const Evaluation& evaluation, Traits& traits) {
  std::set<const Node*> code;
  std::set<std::string> calls;
  walk_code(test_case, [&](const Node& node) {
    code.insert(&node);
    if (node.kind != Node::Kind::kApply) return;
    for (const std::string& name : changed_settings(node)) add(traits, kArgumentProperty, name);
    if (!calls.empty()) traits.insert(kSeveralOperators);
    if (!calls.insert(serialize({.body = {node}})).second) traits.insert(kRepeatedExpression);
  });
  for (const Application& use : evaluation.applications) {
    // The others make views for arguments.
    if (!code.contains(use.node)) continue;
    if (const Operator* row = find_operator(use.name)) {
      add(traits, kOperatorProperty, use.name);
      add(traits, kOperatorProperty, kAnyOf + row->family);
    } else if (use.name[0] == '.' && !use.name.starts_with(".item")) {
      add(traits, "attribute", use.name.substr(1, use.name.find('(') - 1));
    } else if (use.name == "[]") {
      traits.insert("subscript");
    }
    if (use.name == "[]=" || use.form == Form::kInplace || use.form == Form::kOut)
      traits.insert(kWrite);
    if (has_mixed_dtypes(use)) traits.insert(kMixedDTypes);
    if (use.form == Form::kNumpy) traits.insert("NumPy function");
    if (use.node->kind == Node::Kind::kUpdate) traits.insert("augmented assignment");
    if (use.operands.size() == 2 && use.operands[0].container > use.operands[1].container)
      traits.insert("reflected operator");
  }
}

void add_arguments(const Case& test_case, Traits& traits) {
  for (const Call& call : test_case.calls) {
    for (const Node& argument : call) {
      if (argument.kind != Node::Kind::kLiteral) add(traits, kLayoutProperty, "view");
      walk(argument, [&traits](const Node& node) {
        if (node.kind == Node::Kind::kVariable)
          add(traits, kLayoutProperty, "overlapping arguments");
        for_each_array(node.value, [&traits](const Array& array) {
          if (array.is_scalar()) return;
          if (array.requires_grad) traits.insert("gradient");
          if (array.size() == 0) traits.insert("empty tensor");
          if (array.rank() == 0) traits.insert("0-d tensor");
          for (const int step : kSizeSteps) {
            if (array.size() >= step)
              add(traits, kSizeProperty, "at least " + std::to_string(step));
          }
        });
      });
    }
  }
}

// Of a local variable.
bool has_a_reassignment(const Case& test_case) {
  std::set<std::string> bound(test_case.parameters.begin(), test_case.parameters.end());
  std::set<std::string> shared;
  bool found = false;
  walk_code(test_case, [&](const Node& node) {
    if (node.kind == Node::Kind::kGlobal || node.kind == Node::Kind::kNonlocal)
      shared.insert(node.name);
  });
  for (const Node& statement : test_case.body) {
    walk(statement, [&](const Node& node) {
      const std::string* name = node.assigned_name();
      found |= name != nullptr && bound.contains(*name) && !shared.contains(*name);
    });
    if (statement.assigned_name() != nullptr) bound.insert(*statement.assigned_name());
  }
  return found;
}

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

void add_python(const Case& test_case, const Evaluation& evaluation, Traits& traits) {
  if (evaluation.used.has(Feature::kNumpyArithmetic))
    add(traits, kGraphBreakProperty, name_of(GraphBreak::kNumpy));
  if (has_a_reassignment(test_case)) traits.insert(kReassignment);
  for (const std::string& part : structure_of(test_case, evaluation)) {
    if (part == kCallsProperty) {
      traits.insert(part);
    } else if (part == name_of(GraphBreak::kTensorData)) {
      add(traits, kGraphBreakProperty, part);
    } else {
      add(traits, part.starts_with("new ") ? kCallsProperty : kPythonProperty, part);
    }
  }
  walk_code(test_case, [&traits](const Node& node) {
    if (node.kind == Node::Kind::kAttribute && (node.name == "append" || node.name == "pop"))
      add(traits, kPythonProperty, node.name);
    if (node.kind == Node::Kind::kDef &&
        !std::ranges::all_of(node.children[0].children, &Value::is_none, &Node::value))
      add(traits, kPythonProperty, "default argument");
  });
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
  for (const std::string& kind : condition.choices) {
    std::optional<Case> variant =
        with_breaks_replaced(test_case, enum_named<GraphBreak>(kind), std::nullopt, dialect);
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

std::vector<OperandType> tensor_types(const Case& test_case) {
  std::vector<OperandType> types;
  std::ranges::copy_if(operand_types(test_case), std::back_inserter(types),
                       [](OperandType type) { return type.first == Container::kTensor; });
  return types;
}

Traits value_traits_of(const Case& test_case) {
  Traits traits;
  for (const UnusualValue kind : unusual_values_in(test_case))
    add(traits, kValueProperty, name_of(kind));
  if (has_particular_values(test_case)) traits.insert(kParticularValues);
  return traits;
}

Traits extreme_values_of(const Case& test_case) {
  Traits traits = value_traits_of({.calls = test_case.calls});
  std::erase_if(traits, std::not_fn(needs_an_extreme_value));
  return traits;
}

Traits traits_of(const Case& test_case, const Divergence& divergence, const Dialect& dialect) {
  Traits traits = value_traits_of(test_case);
  std::map<const Node*, int64_t> sizes;
  const auto note_broadcasts = [&](int, const Node& node, const Value& value) {
    if (!value.is_tensor()) return;
    sizes[&node] = value.array->size();
    const Operator* row = node.kind == Node::Kind::kApply ? find_operator(node.name) : nullptr;
    for (size_t i = 0; row != nullptr && i < row->parameters.size(); ++i) {
      const auto size = sizes.find(&node.children[i]);
      if (row->parameters[i].role == Role::kOperand && size != sizes.end() && size->second > 1 &&
          size->second < value.array->size())
        traits.insert("broadcasting");
    }
  };
  const Evaluation evaluation = evaluate(test_case, dialect, {.on_value = note_broadcasts});
  add_operators(test_case, evaluation, traits);
  add_arguments(test_case, traits);
  add_python(test_case, evaluation, traits);
  for (const OperandType& type : operand_types(test_case)) {
    traits.insert(trait_of(type).text());
    if (type.first != Container::kTensor) traits.insert(trait_of(type).property);
  }
  if (test_case.dynamic) traits.insert(kDynamicShapes);
  if (divergence.is_within_tolerance) traits.insert(kWithinTolerance);
  if (is_in_a_side_effect(divergence)) {
    traits.insert(kWrongSideEffect);
  } else if (divergence.kind == DivergenceKind::kType) {
    // Of a collection, the type and not the length.
    add(traits, kWrongTypeProperty, divergence.actual.substr(0, divergence.actual.find(' ')));
  }
  // The kind of the failure says so already.
  if (divergence.kind == DivergenceKind::kGradient) traits.erase("gradient");
  return traits;
}

Condition trait_of(OperandType type) {
  const auto& [container, dtype] = type;
  return {kTypeProperties[static_cast<size_t>(container)],
          {std::string(container == Container::kPythonScalar ? name_of(category_of(dtype))
                                                             : name_of(dtype))}};
}

std::vector<DType> other_dtypes(OperandType type, const Dialect& dialect) {
  std::vector<DType> dtypes;
  std::ranges::copy_if(kAllDTypes, std::back_inserter(dtypes), [&](DType dtype) {
    if (dtype == type.second) return false;
    if (type.first == Container::kPythonScalar) return dtype == python_dtype(category_of(dtype));
    return type.first == Container::kTensor ? dialect.dtypes.contains(dtype)
                                            : dtype != DType::kBFloat16;
  });
  std::ranges::sort(dtypes, {}, [&type](DType dtype) {
    return std::tuple(category_of(dtype) != category_of(type.second),
                      std::ranges::find(kPlainDTypes, dtype) - kPlainDTypes.begin(), dtype);
  });
  return dtypes;
}

std::vector<Case> without_condition(const Case& test_case, const Divergence& divergence,
                                    const Condition& condition, const Dialect& dialect) {
  const std::string& property = condition.property;
  if (condition.text() == kParticularValues) {
    // Integers may be indices, which must stay in range.
    return {with_generic_values(test_case, kEveryDType),
            with_generic_values(test_case, kFloats | kComplexes)};
  }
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
