#include "triage/minimize/cost.h"

#include <algorithm>

#include "catalogue/code.h"
#include "catalogue/program.h"
#include "triage/identity/calls.h"
#include "triage/minimize/operand_edits.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {
namespace {

constexpr std::array kConstructs = {Node::Kind::kConditional, Node::Kind::kComprehension,
                                    Node::Kind::kIf,          Node::Kind::kFor,
                                    Node::Kind::kTry,         Node::Kind::kDef};

int complexity_of(const Array& array) {
  const auto dtype =
      static_cast<int>(std::ranges::find(kPlainDTypes, array.dtype) - kPlainDTypes.begin());
  switch (array.container) {
    case Container::kTensor:
      return dtype + array.requires_grad + (array.rank() == 0) + (array.size() == 0);
    case Container::kPythonScalar:
      return 8 + (array.dtype == DType::kFloat64 ? 0 : array.dtype == DType::kInt64 ? 1 : 2);
    case Container::kNdarray:
      return 16 + dtype;
    default:
      return 24 + dtype;
  }
}

int64_t odd_values_in(const Array& array) {
  int64_t count = 0;
  for (int64_t i = 0, size = array.size(); i < size; ++i) {
    const Wide x = array[i].real.point();
    count += (x == 1 ? 0 : x == 2 ? 1 : 2) + (array[i].imag.point() != 0);
    if (const auto kind = unusual_kind_of(x, array.dtype); kind && is_extreme(*kind)) count += 5;
    // One repeated value prints short.
    count += array[0].real.contains(x) ? 0 : 4;
  }
  return count;
}

void add_data(const Value& value, Cost& cost) {
  for_each_array(value, [&cost](const Array& array) {
    cost.complexity += complexity_of(array);
    cost.elements += array.size() + array.rank();
    cost.odd_values += odd_values_in(array);
  });
}

void add_application(const Node& node, Cost& cost) {
  cost.complexity +=
      static_cast<int>(std::ranges::find(kPlainOperators, node.name) - kPlainOperators.begin());
  if (node.kind == Node::Kind::kApply)
    cost.complexity += static_cast<int>(changed_settings(node).size());
  cost.complexity += node.kind == Node::Kind::kUpdate ? 3
                     : node.form == Form::kOperator   ? 0
                     : node.form == Form::kFunction   ? 1
                     : node.form == Form::kMethod     ? 2
                                                      : 3;
}

// There, sizes are mostly integers in the code, and inputs were mostly drawn at random.
void add_opaque_data(const Case& test_case, Cost& cost) {
  const auto add = [&cost](const Node& node) {
    for_each_array(node.value, [&cost](const Array& array) {
      array.for_each([&](const Element& element) {
        const Wide x = element.real.point();
        if (array.is_scalar() && is_integral(array.dtype))
          cost.elements += static_cast<int64_t>(std::min<Wide>(std::abs(x), kMaxElements));
        cost.long_numbers += 4 * x != std::round(4 * x);
      });
    });
  };
  walk_all(test_case, add);
}

Cost cost_of_constructs(const Case& test_case) {
  Cost cost{.constructs = static_cast<int>(test_case.body.size()),
            .calls = static_cast<int>(test_case.calls.size()),
            .complexity = test_case.dynamic};
  walk_code(test_case, [&cost](const Node& node) {
    if (!node.construct) return;
    ++cost.nodes;
    cost.odd_values += node.construct->takes_any_type && !node.name.starts_with("$arg ==>");
    cost.statements += node.is_operation_of_grammar();
    cost.complexity += node.construct->role == Construct::Role::kEdge;
    cost.elements += node.construct->type == "tensor" ? 2 : node.construct->type != "int";
  });
  return cost;
}

Cost cost_of_rows(const Case& program) {
  Cost cost{.statements = static_cast<int>(statements_of(program).size()),
            .calls = static_cast<int>(program.calls.size()),
            .complexity = static_cast<int>(results_of(program).size())};
  // One that calls something counts for more than any trait of the stand-in for it.
  for (const std::string& trait : call_traits(program, {}))
    cost.complexity += trait.starts_with(kCallProperty) ? 4 : !trait.starts_with(kSizeProperty);
  for (const Input& input : inputs_of(program)) {
    cost.elements += input.size();
    cost.odd_values += (input.values != Input::Values::kWhole) + (input.low < 0) +
                       4 * (std::max(-input.low, input.high) > 4);
  }
  cost.complexity += static_cast<int>(with_a_layer_dropped(code_of(program)).size());
  return cost;
}

}  // namespace

Cost cost_of(const Case& test_case, const Evaluation& evaluation) {
  if (test_case.is_catalogued) return cost_of_rows(test_case);
  if (test_case.is_python()) return cost_of_constructs(test_case);
  Cost cost{.statements = test_case.statement_count(),
            .calls = static_cast<int>(test_case.calls.size()),
            .complexity = test_case.dynamic};
  cost.nodes = static_cast<int>(test_case.parameters.size());
  walk_code(test_case, [&cost](const Node& node) {
    ++cost.nodes;
    cost.constructs += std::ranges::count(kConstructs, node.kind);
    cost.complexity += node.kind == Node::Kind::kItem;
    if (node.kind == Node::Kind::kAttribute)
      cost.complexity += node.name == "pop" ? 2 : node.name == "append";
    add_data(node.value, cost);
    if (node.kind == Node::Kind::kApply || node.kind == Node::Kind::kUpdate)
      add_application(node, cost);
  });
  for (const Call& call : test_case.calls) {
    for (const Node& argument : call) {
      // Strides and overlap cost more than any dtype.
      cost.complexity += argument.kind == Node::Kind::kLiteral ? 0 : 10;
      cost.nodes += argument.value.collection != nullptr;
      walk(argument, [&cost](const Node& node) { add_data(node.value, cost); });
    }
  }
  for (size_t i = 0; i < test_case.parameters.size(); ++i) {
    cost.constructs += std::ranges::any_of(test_case.calls, [i](const Call& call) {
      const Value& argument = call.at(i).value;
      return argument.collection && std::ranges::any_of(argument.items(), &Value::is_tensor);
    });
  }
  if (test_case.has_opaque_nodes()) add_opaque_data(test_case, cost);
  for (const Application& use : evaluation.applications) {
    // A scalar on the left is a reflected operator.
    cost.complexity +=
        use.operands.size() == 2 && use.operands[0].container > use.operands[1].container;
  }
  return cost;
}

}  // namespace tensorsift
