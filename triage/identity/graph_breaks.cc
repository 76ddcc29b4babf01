#include "triage/identity/graph_breaks.h"

#include <algorithm>

#include "triage/minimize/edits.h"
#include "triage/minimize/operand_edits.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

// In the order of `walk_code`.
std::vector<const Node*> breaks_in(const Case& test_case, GraphBreak kind, const Dialect& dialect) {
  const std::map<const Node*, Value> values = first_values(test_case, dialect);
  const auto gives = [&values](const Node& node, std::initializer_list<Container> containers) {
    const auto value = values.find(&node);
    return value != values.end() && value->second.array &&
           std::ranges::count(containers, value->second.array->container) > 0;
  };
  std::vector<const Node*> breaks;
  walk_code(test_case, [&](const Node& node) {
    if (kind == GraphBreak::kNumpy) {
      if (node.kind == Kind::kApply && gives(node, {Container::kNdarray, Container::kNumpyScalar}))
        breaks.push_back(&node);
    } else if (node.kind == Kind::kIf || node.kind == Kind::kConditional ||
               node.kind == Kind::kNot) {
      if (gives(node.children[0], {Container::kTensor})) breaks.push_back(node.children.data());
    } else if (node.kind == Kind::kCall) {
      const std::string& callee = node.children[0].name;
      const bool is_conversion = callee == "int" || callee == "float" || callee == "bool";
      if (callee == "item" || (is_conversion && gives(node.children.back(), {Container::kTensor})))
        breaks.push_back(&node);
    }
  });
  return breaks;
}

Value first_element(const Value& value, Container container) {
  const DType dtype = python_dtype(category_of(value.array->dtype));
  const Shape shape = container == Container::kTensor ? Shape{1} : Shape{};
  return Value::of(filled(Array::zeros(dtype, shape, container), (*value.array)[0]));
}

}  // namespace

std::optional<Case> with_breaks_replaced(const Case& test_case, GraphBreak kind,
                                         std::optional<GraphBreak> replacement,
                                         const Dialect& dialect) {
  const std::vector<const Node*> breaks = breaks_in(test_case, kind, dialect);
  std::optional<Case> result =
      breaks.empty() ? std::nullopt : with_reference_values(test_case, breaks, dialect);
  if (!result) return std::nullopt;
  for (size_t i = 0; i < result->parameters.size(); ++i) {
    const std::string& name = result->parameters[i];
    if (std::ranges::count(test_case.parameters, name) > 0) continue;
    for (Call& call : result->calls) {
      Value& value = call[i].value;
      if (!replacement && !value.is_tensor()) continue;
      if (!value.array || value.array->size() == 0) return std::nullopt;
      // A tracer may compute NumPy's functions of a Python number itself.
      value = first_element(value, !replacement ? Container::kPythonScalar
                                   : replacement == GraphBreak::kTensorData ? Container::kTensor
                                                                            : Container::kNdarray);
    }
    if (!replacement) continue;
    const std::vector<Node*> nodes = code_nodes(*result);
    Node& use = **std::ranges::find_if(nodes, [&name](const Node* node) {
      return node->kind == Kind::kVariable && node->name == name;
    });
    use = replacement == GraphBreak::kTensorData ? item_call(use)
                                                 : Node{Kind::kApply, "abs", {use}, Form::kNumpy};
  }
  return result;
}

}  // namespace tensorsift
