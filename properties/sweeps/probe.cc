#include "properties/sweeps/probe.h"

#include <algorithm>
#include <set>

namespace tensorsift::sweeps {
namespace {

std::string parameter_name(size_t position) { return "x" + std::to_string(position); }

Case function_of(Node result, Call call) {
  Case test_case;
  for (size_t i = 0; i < call.size(); ++i) test_case.parameters.push_back(parameter_name(i));
  test_case.body.emplace_back(Node{Node::Kind::kReturn}).children.push_back(std::move(result));
  test_case.calls.push_back(std::move(call));
  return test_case;
}

}  // namespace

Node parameter(size_t position) { return Node::variable(parameter_name(position)); }

Call call_of(const Probe& probe) {
  Call call;
  call.reserve(probe.arguments.size());
  for (const Value& argument : probe.arguments) call.push_back(Node::literal(argument));
  return call;
}

Case case_of(const Probe& probe) { return function_of(probe.expression, call_of(probe)); }

Case pack_of(std::span<const Probe> probes) {
  Node results{Node::Kind::kTuple};
  Call call;
  for (const Probe& probe : probes) {
    std::map<std::string, std::string> names;
    for (size_t i = 0; i < probe.arguments.size(); ++i) {
      const Value& argument = probe.arguments[i];
      const auto shared = std::ranges::find_if(
          call, [&argument](const Node& node) { return node.value.array == argument.array; });
      names[parameter_name(i)] = parameter_name(shared - call.begin());
      if (shared == call.end()) call.push_back(Node::literal(argument));
    }
    walk(results.children.emplace_back(probe.expression), [&names](Node& node) {
      if (node.kind == Node::Kind::kVariable && names.contains(node.name))
        node.name = names[node.name];
    });
  }
  return function_of(std::move(results), std::move(call));
}

Node application(const Operator& row, const Dialect& dialect, std::vector<Node> operands) {
  const Support& support = *dialect.support(row);
  const Form form = support.has(Form::kOperator)   ? Form::kOperator
                    : support.has(Form::kFunction) ? Form::kFunction
                                                   : Form::kMethod;
  return {Node::Kind::kApply, row.name, std::move(operands), form};
}

bool is_elementwise(const Operator& row) {
  constexpr std::array<std::string_view, 6> kFamilies = {"arithmetic", "division", "bitwise",
                                                         "comparison", "unary",    "activation"};
  return std::ranges::count(kFamilies, row.family) > 0;
}

std::vector<DType> dtypes_in(const Profile& profile, DTypeSet wanted) {
  std::vector<DType> dtypes;
  for (DType dtype : kAllDTypes) {
    if ((profile.dtypes & wanted).contains(dtype)) dtypes.push_back(dtype);
  }
  return dtypes;
}

Value tensor_of(std::span<const Wide> numbers, DType dtype, Shape shape) {
  Array array = Array::zeros(dtype, std::move(shape));
  size_t next = 0;
  for (Element& element : array.storage->elements) {
    const Wide number = numbers[next++ % numbers.size()];
    element.real =
        Interval::exactly(is_integral(dtype) ? wrap_to(static_cast<int64_t>(number), dtype)
                                             : round_to(number, component_of(dtype)));
  }
  return Value::of(std::move(array));
}

void count_operator(const Probe& probe, bool was_refused, OperatorCounts& counts) {
  if (probe.expression.kind != Node::Kind::kApply) return;
  std::set<DType> dtypes;
  for (const Value& argument : probe.arguments) dtypes.insert(argument.array->dtype);
  for (DType dtype : dtypes) {
    OperatorCount& count = counts[probe.expression.name][std::string(name_of(dtype))];
    ++(was_refused ? count.refused : count.judged);
  }
}

Judgement judge_result(const Value& allowed, CallRecord actual, const Target& target,
                       const Stage& stage) {
  const Dialect& dialect = target.dialect();
  const Evaluation expected{
      .calls = {{.result = allowed, .globals = Value::of(Value::Kind::kDict, {})}}};
  actual.arguments.clear();
  const std::vector<CallRecord> calls = {std::move(actual)};
  // A later stage is given only what eager accepted.
  return judge(expected, stage.parent.empty() ? calls : expected.calls, calls,
               {dialect, dialect.features_of(stage.name)});
}

}  // namespace tensorsift::sweeps
