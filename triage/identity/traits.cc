#include "triage/identity/traits.h"

#include <algorithm>

#include "reference/language/case_json.h"
#include "triage/identity/calls.h"
#include "triage/identity/constructs.h"
#include "triage/identity/graph_breaks.h"
#include "triage/identity/structure.h"
#include "triage/minimize/cost.h"
#include "triage/minimize/edits.h"
#include "triage/minimize/minimizer.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {
namespace {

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
  const bool breaks = std::ranges::any_of(
      traits, [](const std::string& text) { return text.starts_with(kGraphBreakProperty); });
  if (breaks && has_a_nested_call(test_case)) traits.insert(kNestedCall);
}

}  // namespace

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

bool is_nested_in(const Node& call, const Node& argument) {
  using enum Node::Kind;
  if (call.kind != kCall && (call.kind != kApply || call.form == Form::kOperator)) return false;
  bool runs_code = false;
  walk(argument, [&runs_code](const Node& node) {
    runs_code |= std::ranges::count(std::array{kCall, kApply, kConditional, kNot}, node.kind) > 0;
  });
  return runs_code && (call.kind != kCall || &argument != call.children.data());
}

bool has_a_nested_call(const Case& test_case) {
  bool found = false;
  walk_code(test_case, [&found](const Node& node) {
    for (const Node& child : node.children) found |= is_nested_in(node, child);
  });
  return found;
}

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
  if (test_case.is_catalogued) return call_traits(test_case, divergence);
  if (test_case.is_python()) return construct_traits(test_case, divergence);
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
  if (with_rounded_scalars(test_case)) traits.insert(kPreciseScalar);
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

}  // namespace tensorsift
