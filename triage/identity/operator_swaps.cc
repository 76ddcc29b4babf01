#include "triage/identity/operator_swaps.h"

#include <algorithm>

#include "triage/minimize/edits.h"
#include "triage/minimize/operand_edits.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

struct Operand {
  Node node;
  Value value;
  bool is_used = false;
};

// Finds the arguments for one use of another operator.
class Arguments {
 public:
  Arguments(Case& host, const Node& use, const std::map<const Node*, Value>& values,
            std::optional<int> scalar)
      : host_(host), use_(use), result_(*values.at(&use).array), scalar_(scalar) {
    const std::vector<Parameter>& own = find_operator(use.name)->parameters;
    for (size_t i = 0; i < own.size(); ++i) {
      const Node& child = use.children[i];
      const bool is_list = own[i].role == Role::kTensors && child.kind == Kind::kList;
      const bool is_number = own[i].role == Role::kNumber || own[i].role == Role::kPositive;
      for (const Node& item : is_list ? std::span(child.children) : std::span(&child, 1)) {
        const Value value = values.contains(&item) ? values.at(&item) : item.value;
        if (value.array && (own[i].role <= Role::kContents || is_number))
          operands_.push_back({item, value});
      }
    }
  }

  std::optional<Node> argument_for(const Parameter& parameter, OperatorSwaps::Settings settings) {
    const Role role = parameter.role;
    if (settings == OperatorSwaps::Settings::kOther) {
      // Some operators take only floats, and some only integers.
      if (role == Role::kDType)
        return Node::literal(Value::of(is_float(result_.dtype) ? DType::kInt64 : DType::kFloat32));
      if (parameter.default_value) return Node::literal(*parameter.default_value);
    }
    if (role == Role::kTensors) return Node::of(Kind::kList, {tensor(), tensor()});
    if (role == Role::kOperand) {
      if (std::optional<Node> next = take([](const Value&) { return true; })) return next;
      return scalar_ ? Node::literal(Value::integer(*scalar_)) : tensor();
    }
    if (role == Role::kBound || role == Role::kNumber || role == Role::kPositive) {
      if (std::optional<Node> next = take(&Value::is_scalar)) return next;
    } else if (role <= Role::kContents) {
      return tensor();
    }
    const std::vector<Parameter>& own = find_operator(use_.name)->parameters;
    for (size_t i = 0; i < own.size(); ++i) {
      if (own[i].role == role && own[i].name == parameter.name) return use_.children[i];
    }
    return parameter.default_value ? Node::literal(*parameter.default_value) : made_up(role);
  }

 private:
  std::optional<Node> take(const std::function<bool(const Value&)>& fits) {
    for (Operand& operand : operands_) {
      if (!fits(operand.value) || std::exchange(operand.is_used, true)) continue;
      return operand.node;
    }
    return std::nullopt;
  }

  Node ones(DType dtype, const Shape& shape, int number = 1) {
    return add_parameter(
        host_, Value::of(filled(Array::zeros(dtype, shape), {Interval::exactly(number)})));
  }

  Node tensor() {
    if (std::optional<Node> next = take(&Value::is_tensor)) return *next;
    const auto first = std::ranges::find_if(operands_, &Value::is_tensor, &Operand::value);
    return first != operands_.end() ? first->node : ones(result_.dtype, result_.shape);
  }

  std::optional<Node> made_up(Role role) {
    switch (role) {
      case Role::kMask:
        return ones(DType::kBool, {1});
      case Role::kIndexVector:
        return ones(DType::kInt64, {1}, 0);
      case Role::kIndexGrid:
        return ones(DType::kInt64, Shape(result_.rank(), 1), 0);
      case Role::kNumber:
      case Role::kPositive:
      case Role::kCount:
      case Role::kRangeEnd:
        return Node::literal(Value::integer(2));
      case Role::kRepeats:
        return Node::literal(Value::integer(1));
      case Role::kOffset:
      case Role::kPosition:
      case Role::kDim:
      case Role::kNewDim:
      case Role::kMutableDim:
      case Role::kRangeStart:
        return Node::literal(Value::integer(0));
      case Role::kDims:
        return Node::literal(Value::integers({0}));
      case Role::kFlag:
        return Node::literal(Value::boolean(false));
      case Role::kShape:
      case Role::kBroadcastShape:
      case Role::kSizes:
      case Role::kMutableShape:
        return Node::literal(Value::integers(result_.shape));
      case Role::kDType:
        return Node::literal(Value::of(result_.dtype));
      case Role::kIndexDType:
        return Node::literal(Value::of(DType::kInt64));
      default:
        return std::nullopt;
    }
  }

  Case& host_;
  const Node& use_;
  const Array& result_;
  std::optional<int> scalar_;
  std::vector<Operand> operands_;
};

std::optional<Form> form_for(const Node& use, const Support& support) {
  if (use.form == Form::kNumpy || support.has(use.form)) return use.form;
  // A write must stay one.
  if (use.form == Form::kInplace || use.form == Form::kOut) return std::nullopt;
  for (const Form form : {Form::kFunction, Form::kOperator, Form::kMethod, Form::kInplace}) {
    if (support.has(form)) return form;
  }
  return std::nullopt;
}

}  // namespace

OperatorSwaps::OperatorSwaps(const Case& test_case, const Dialect& dialect)
    : test_case_(test_case), dialect_(dialect), values_(first_values(test_case, dialect)) {}

std::optional<Case> OperatorSwaps::with(const std::string& name, const Operator& other,
                                        Settings settings, std::optional<int> scalar) const {
  std::vector<const Node*> originals;
  walk_code(test_case_, [&originals](const Node& node) { originals.push_back(&node); });
  Case result = test_case_;
  const std::vector<Node*> copies = code_nodes(result);
  // From the start, and past what a new node holds: a use within another stays as it is.
  for (size_t i = 0; i < originals.size(); ++i) {
    const Node& use = *originals[i];
    if ((use.kind != Kind::kApply && use.kind != Kind::kUpdate) || use.name != name) continue;
    const std::optional<Form> form = form_for(use, *dialect_.support(other));
    if (!form && use.kind == Kind::kApply) return std::nullopt;
    Node swapped{use.kind, other.name, {}, form.value_or(use.form)};
    if (use.kind == Kind::kApply && values_.contains(&use) && values_.at(&use).array) {
      Arguments arguments(result, use, values_, scalar);
      for (const Parameter& parameter : other.parameters) {
        std::optional<Node> argument = arguments.argument_for(parameter, settings);
        if (!argument) return std::nullopt;
        swapped.children.push_back(*std::move(argument));
      }
      if (use.form == Form::kOut) swapped.children.push_back(use.children.back());
    } else if (with_operator(use, other)) {
      swapped.children = use.children;
    } else {
      return std::nullopt;
    }
    *copies[i] = std::move(swapped);
    for (const Node& child : use.children) walk(child, [&i](const Node&) { ++i; });
  }
  return without_unused_parameters(std::move(result));
}

}  // namespace tensorsift
