// Passes that try the plainest operator, form, scalar and dtype. What survives them is what the
// fault needs, and so belongs in its signature.
#include <algorithm>
#include <cmath>

#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

bool attempt_retype(Minimizer& minimizer, OperandType from, OperandType to) {
  return minimizer.attempt(with_operand_types(minimizer.best(), {{from, to}}));
}

// The scalar as a tensor of one element, in float32 unless it is beyond that range.
Value as_tensor(const Value& scalar) {
  const Wide number = (*scalar.array)[0].real.point();
  const bool fits = std::fpclassify(round_to(number, DType::kFloat32)) == std::fpclassify(number);
  const DType dtype = is_float(scalar.array->dtype) && fits ? DType::kFloat32 : scalar.array->dtype;
  const Value tensor = retyped(scalar, Container::kTensor, dtype);
  tensor.array->shape = tensor.array->strides = {1};
  return tensor;
}

void scalars_to_tensors(Minimizer& minimizer) {
  Case candidate = minimizer.best();
  edit_arguments(candidate,
                 [](const Value& value) { return value.is_scalar() ? as_tensor(value) : value; });
  minimizer.attempt(candidate);
  for_each_code_node(minimizer, [&](size_t index, Node node) {
    const Operator* row = node.kind == Kind::kApply ? find_operator(node.name) : nullptr;
    for (size_t i = 0; i < node.children.size(); ++i) {
      const bool takes_tensors =
          row == nullptr ? !holds_positions(node, i)
                         : i < row->parameters.size() && row->parameters[i].role == Role::kOperand;
      if (!takes_tensors || !node.children[i].value.is_scalar()) continue;
      candidate = minimizer.best();
      node.children[i] = add_parameter(candidate, as_tensor(node.children[i].value));
      minimizer.attempt(with_node(candidate, index, node));
      return;
    }
  });
}

Node whole_of(const Node& base) {
  return Node::of(Kind::kItem, {base, Node::literal({.kind = Value::Kind::kEllipsis})});
}

// The plainest views, computations and writes, for a fault to which the operator does not matter.
std::vector<Node> stand_ins(const Node& node) {
  const Operator& row = *find_operator(node.name);
  const auto operand = std::ranges::find_if(row.parameters, is_promoted, &Parameter::role);
  if (operand == row.parameters.end() || node.form == Form::kNumpy) return {};
  const Node& first = node.form == Form::kOut ? node.children.back()
                                              : node.children[operand - row.parameters.begin()];
  const Node& x = first.kind == Kind::kList && !first.children.empty() ? first.children[0] : first;
  const bool writes = node.form == Form::kInplace || node.form == Form::kOut;
  if (!writes && row.aliasing == Aliasing::kView) {
    Node strided = whole_of(x);
    const Node every_other = Node::of(Kind::kSlice, {{}, {}, Node::literal(Value::integer(2))});
    strided.children[1] = Node::of(Kind::kTuple, {strided.children[1], every_other});
    return {whole_of(x), strided};
  }
  const Form form = writes ? Form::kInplace : Form::kOperator;
  return {{Kind::kApply, "add", {x, x}, form}, {Kind::kApply, "neg", {x}, form}};
}

std::vector<Node> plainer_applications(const Node& node) {
  std::vector<Node> options = stand_ins(node);
  const std::vector<Parameter>& parameters = find_operator(node.name)->parameters;
  for (std::string_view name : kPlainOperators) {
    if (name == node.name) continue;
    if (auto other = with_operator(node, *find_operator(name)))
      options.push_back(*std::move(other));
  }
  for (Form form : {Form::kOperator, Form::kFunction}) {
    Node& other = options.emplace_back(node);
    other.form = form;
    other.children.resize(parameters.size());
  }
  if (parameters.size() == 2 && node.form == Form::kOperator) {
    std::ranges::reverse(options.emplace_back(node).children);
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].default_value)
      options.emplace_back(node).children[i] = Node::literal(*parameters[i].default_value);
  }
  return options;
}

// Among several operators, one may be there only to compute something of its shape.
void attempt_any_computation(Minimizer& minimizer, size_t index) {
  Case before = minimizer.best();
  if (before.statement_count() < 2) return;
  const std::array<const Node*, 1> replaced = {code_nodes(before)[index]};
  std::optional<Case> hoisted = with_reference_values(before, replaced, minimizer.dialect());
  if (!hoisted || !hoisted->calls[0].back().value.is_tensor()) return;
  const Node x = *code_nodes(*hoisted)[index];
  minimizer.attempt(with_node(*hoisted, index, {Kind::kApply, "add", {x, x}, Form::kOperator}));
}

void attempt_append(Minimizer& minimizer, size_t index, Node call) {
  Case candidate = minimizer.best();
  call.children[0].name = "append";
  call.children.push_back(add_parameter(candidate, as_tensor(Value::real(1))));
  minimizer.attempt(with_node(candidate, index, call));
}

}  // namespace

void plain_repeats(Minimizer& minimizer) {
  for_each_code_node(minimizer, [&](size_t, const Node& node) {
    const auto replacements = [](const Node& use) {
      std::vector<Node> options = stand_ins(use);
      if (!options.empty()) options.insert(options.begin(), Node(options[0].children[0]));
      return options;
    };
    for (size_t choice = 0; node.kind == Kind::kApply && choice < replacements(node).size();
         ++choice) {
      Case candidate = minimizer.best();
      std::vector<Node*> repeats = code_nodes(candidate);
      std::erase_if(repeats, [&node](const Node* other) {
        return other->kind != Kind::kApply || other->name != node.name || other->form != node.form;
      });
      if (repeats.size() < 2) return;
      // From the end, so that a node is replaced before any that holds it.
      for (size_t i = repeats.size(); i-- > 0;) *repeats[i] = replacements(*repeats[i])[choice];
      if (minimizer.attempt(without_unused_parameters(candidate))) return;
    }
  });
}

void plain_operators(Minimizer& minimizer) {
  for_each_code_node(minimizer, [&](size_t index, const Node& node) {
    std::vector<Node> options;
    if (node.kind == Kind::kApply) options = plainer_applications(node);
    // The plainest way to get new memory.
    if (node.kind == Kind::kApply && minimizer.divergence().kind == DivergenceKind::kAlias) {
      for (const Node& child : node.children) options.push_back({Kind::kApply, "clone", {child}});
    }
    if (node.kind == Kind::kItem) {
      const Node& base = node.children[0];
      options = {{Kind::kApply, "add", {base, base}, Form::kOperator}, whole_of(base)};
    }
    for (size_t i = 0;
         node.kind == Kind::kList && node.children.size() > 1 && i < node.children.size(); ++i) {
      std::vector<Node>& items = options.emplace_back(node).children;
      items.erase(items.begin() + i);
    }
    if (node.kind == Kind::kUpdate) options.emplace_back(node).name = kPlainOperators[0];
    for (const Node& option : options) {
      if (minimizer.attempt(with_node(minimizer.best(), index, option))) return;
    }
    if (node.kind == Kind::kApply) attempt_any_computation(minimizer, index);
    if (node.kind == Kind::kCall && node.children[0].name == "pop")
      attempt_append(minimizer, index, node);
  });
}

void plain_constants(Minimizer& minimizer) {
  for_each_code_node(minimizer, [&](size_t index, const Node& node) {
    if (node.kind != Kind::kLiteral || !node.value.is_scalar()) return;
    for (const int plain : {1, 2}) {
      const Value number = Value::of(filled(*node.value.array, {Interval::exactly(plain)}));
      if (node.value.array->dtype == DType::kBool ||
          minimizer.attempt(with_node(minimizer.best(), index, Node::literal(number))))
        return;
    }
  });
}

void plain_scalars(Minimizer& minimizer) {
  for (const OperandType& type : operand_types(minimizer.best())) {
    if (type.first == Container::kNumpyScalar) {
      attempt_retype(minimizer, type,
                     {Container::kPythonScalar, python_dtype(category_of(type.second))});
    }
  }
  scalars_to_tensors(minimizer);
}

void plain_dtypes(Minimizer& minimizer) {
  for (const OperandType& type : operand_types(minimizer.best())) {
    for (DType plain : kPlainDTypes) {
      if (type.first == Container::kPythonScalar && plain != python_dtype(category_of(plain)))
        continue;
      // A wider category is never the simpler explanation, unless it is the plainest of all.
      if (category_of(plain) != category_of(type.second) && plain != DType::kFloat32 &&
          plain != DType::kInt64 && type.first != Container::kPythonScalar) {
        continue;
      }
      if (attempt_retype(minimizer, type, {type.first, plain})) break;
    }
  }
}

}  // namespace tensorsift
