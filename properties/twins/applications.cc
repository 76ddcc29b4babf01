#include <algorithm>

#include "properties/twins/twins.h"
#include "reference/interpreter/evaluation.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

// A copy of a case, and its first application.
struct Rewrite {
  explicit Rewrite(Case original) : test_case(std::move(original)) {
    for (Node& statement : test_case.body) {
      if (statement.assigned_name() == nullptr || statement.children[1].kind != Kind::kApply)
        continue;
      application = &statement.children[1];
      return;
    }
  }
  Rewrite(const Rewrite&) = delete;
  Rewrite& operator=(const Rewrite&) = delete;

  const Operator& row() const { return *find_operator(application->name); }

  // What the application, or one of its operands, gives on the first call. None if it is not run.
  Value value_of(const Node& expression, const Dialect& dialect) const {
    Value found;
    const auto note = [&](int call, const Node& node, const Value& value) {
      if (call == 0 && &node == &expression) found = value;
    };
    try_evaluate(test_case, dialect, {.on_value = note});
    return found;
  }

  Case test_case;
  Node* application = nullptr;
};

Array integer_tensor(const Shape& values) {
  Array array = Array::zeros(DType::kInt64, {std::ssize(values)});
  for (size_t i = 0; i < values.size(); ++i) array[i].real = Interval::exactly(values[i]);
  return array;
}

// The ways in which tensors can stand for the constant `attribute`, each as a list of their values.
std::vector<std::vector<Shape>> tensor_forms(const Rewrite& rewrite, size_t position,
                                             const Dialect& dialect) {
  const std::vector<Node>& operands = rewrite.application->children;
  const Value& attribute = operands[position].value;
  const Role role = rewrite.row().parameters[position].role;
  if (role == Role::kMutableDim && attribute.is_scalar()) return {{{attribute.to_integer()}}};
  if (role == Role::kRepeats && attribute.is_scalar()) {
    const Value x = rewrite.value_of(operands[0], dialect);
    const Value& dim = operands.back().value;
    if (!x.is_tensor() || x.array->rank() == 0 || !dim.is_scalar()) return {};
    const int rank = x.array->rank();
    const int64_t slices = x.array->shape[(dim.to_integer() % rank + rank) % rank];
    return {{Shape(slices, attribute.to_integer())}};
  }
  if (role != Role::kMutableShape || !attribute.is_sequence() || attribute.items().empty())
    return {};
  Shape whole;
  std::vector<Shape> apart;
  for (const Value& extent : attribute.items()) {
    whole.push_back(extent.to_integer());
    apart.push_back({whole.back()});
  }
  return {{whole}, apart};
}

}  // namespace

std::vector<Case> in_other_forms(const Case& test_case, const Dialect& dialect) {
  const Rewrite original(test_case);
  if (original.application == nullptr || original.application->form == Form::kOut) return {};
  const Support* support = dialect.support(original.row());
  const Value result = original.value_of(*original.application, dialect);
  std::vector<Case> twins;
  for (Form form : {Form::kFunction, Form::kMethod, Form::kOperator, Form::kInplace, Form::kOut}) {
    if (form == original.application->form || support == nullptr || !support->has(form) ||
        (form == Form::kOut && !result.is_tensor()))
      continue;
    Rewrite twin(test_case);
    twin.application->form = form;
    if (form == Form::kOut) {
      twin.application->children.push_back(add_parameter(
          twin.test_case, Value::of(Array::zeros(result.array->dtype, result.array->shape))));
    }
    twins.push_back(std::move(twin.test_case));
  }
  return twins;
}

std::vector<Case> with_flags_flipped(const Case& test_case, const Dialect& /*dialect*/) {
  const Rewrite original(test_case);
  if (original.application == nullptr) return {};
  std::vector<Case> twins;
  for (size_t i = 0; i < original.row().parameters.size(); ++i) {
    const Value& flag = original.application->children[i].value;
    if (original.row().parameters[i].role != Role::kFlag || !flag.is_scalar()) continue;
    Rewrite twin(test_case);
    twin.application->children[i].value = Value::boolean(!flag.to_bool());
    twins.push_back(std::move(twin.test_case));
  }
  return twins;
}

std::vector<Case> with_attributes_as_tensors(const Case& test_case, const Dialect& dialect) {
  const Rewrite original(test_case);
  if (original.application == nullptr) return {};
  std::vector<Case> twins;
  for (size_t i = 0; i < original.row().parameters.size(); ++i) {
    for (const std::vector<Shape>& tensors : tensor_forms(original, i, dialect)) {
      Rewrite twin(test_case);
      Node list = Node::of(Kind::kList, {});
      for (const Shape& values : tensors)
        list.children.push_back(add_parameter(twin.test_case, Value::of(integer_tensor(values))));
      twin.application->children[i] = tensors.size() == 1 ? list.children[0] : list;
      twins.push_back(std::move(twin.test_case));
    }
  }
  return twins;
}

std::vector<Case> with_scalars_moved(const Case& test_case, const Dialect& /*dialect*/) {
  Rewrite swapped(test_case);
  if (swapped.application == nullptr || swapped.application->children.size() != 2) return {};
  std::ranges::reverse(swapped.application->children);
  const auto retyped = [](Case twin) {
    edit_arguments(twin, [](const Value& value) {
      if (!value.is_scalar()) return value;
      const Container other =
          value.is(Container::kNumpyScalar) ? Container::kPythonScalar : Container::kNumpyScalar;
      return Value::scalar(other, python_dtype(category_of(value.array->dtype)), (*value.array)[0]);
    });
    return twin;
  };
  return {swapped.test_case, retyped(test_case), retyped(swapped.test_case)};
}

}  // namespace tensorsift
