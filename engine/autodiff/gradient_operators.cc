// Makes each rule an operator: `NAME_grad(NAME's parameters..., out_grad, wrt, item=0)` gives the
// gradient of the tensor that was passed for the parameter named `wrt`.
#include <algorithm>

#include "engine/autodiff/rule.h"
#include "engine/faults/gradients.h"
#include "engine/ops/family.h"

namespace tensorsift::engine {
namespace autodiff {
namespace {

// The arguments of a gradient operator, taken apart.
struct Request {
  Arguments arguments;
  Tensor out_grad;
  size_t wrt;
  size_t item;
  Tensor input;
};

Request request_of(const Operator& forward, Arguments all) {
  const size_t count = forward.parameters.size();
  const std::string& name = string_at(all, count + 1);
  const size_t wrt =
      std::ranges::find(forward.parameters, name, &Parameter::name) - forward.parameters.begin();
  const size_t item = int_at(all, count + 2);
  if (wrt == count || item >= tensors_in(all[wrt]).size()) {
    fail(ErrorKind::kValue, "wrt='" + name + "' and item name no tensor argument");
  }
  return {all.first(count), tensor_at(all, count), wrt, item, tensors_in(all[wrt])[item]};
}

Metas infer_gradient(const Operator& forward, Arguments all) {
  const Request request = request_of(forward, all);
  if (all_static(all)) {
    const Meta result = forward.infer(request.arguments)[0];
    if (!result.admits({result.dtype, request.out_grad.shape()})) {
      fail(ErrorKind::kRuntime, "out_grad is " + to_string(request.out_grad.meta()) +
                                    ", but the result is " + to_string(result));
    }
  }
  return {request.input.meta()};
}

// A complex gradient is the conjugate Wirtinger derivative, as in PyTorch and Paddle.
Term evaluate(const Rule& rule, Step step) {
  const bool is_complex = category(step.result_dtype) == Category::kComplex ||
                          category(step.input.dtype()) == Category::kComplex;
  if (!is_complex || rule.kind >= Kind::kComplex) return rule.formula(step);
  if (rule.kind == Kind::kReal) fail(ErrorKind::kNotImplemented, "no gradient for complex numbers");
  step.dy = op("conj", step.dy);
  return op("conj", rule.formula(step));
}

Term undo_broadcasting(Term gradient, const Shape& shape) {
  if (faults::kBroadcastGradientNotSummed.is_on() && gradient.rank() == shape.size()) {
    for (int64_t dim = 0; dim < std::ssize(shape); ++dim) {
      if (shape[dim] == 1) gradient = op("narrow", {gradient, dim, 0, 1});
    }
  }
  return sum_to(gradient, shape);
}

Tensor gradient(const Operator& forward, const Rule& rule, Arguments all) {
  const auto [arguments, out_grad, wrt, item, input] = request_of(forward, all);
  const Meta result = forward.infer(arguments)[0];
  Tensor total = Tensor::zeros(input.dtype(), input.shape());
  // Integers get here when a program's types were raw.
  if (input.numel() == 0 || out_grad.numel() == 0 || !may_have_gradient(input.meta()) ||
      !may_have_gradient(result)) {
    return total;
  }
  const Term dy = converted(out_grad, promote(result.dtype, DType::kFloat32));
  const Step step{forward, arguments, wrt, item, input, result.dtype, dy};
  assign(total, undo_broadcasting(evaluate(rule, step), input.shape()));
  return total;
}

Operator gradient_operator(const Operator& row, const Rule& rule) {
  const auto forward = std::make_shared<const Operator>(row);
  Operator op{.name = std::string(rule.name) + "_grad",
              .parameters = row.parameters,
              .infer = [forward](Arguments all) { return infer_gradient(*forward, all); },
              .kernel = {[forward, &rule](Arguments all, const Metas&) -> Tensors {
                return {gradient(*forward, rule, all)};
              }},
              .infers_unknown_extents = true};
  op.parameters.insert(op.parameters.end(),
                       {{"out_grad", kTensor}, {"wrt", kString}, {"item", kInt, int64_t{0}}});
  return op;
}

}  // namespace
}  // namespace autodiff

void add_gradient_operators(Table& table) {
  // What a write through one view does to another has a gradient, but needs no forward kernel.
  Table gradients = {autodiff::gradient_operator(
      {.name = "overwrite",
       .parameters = {{"x", kTensor}, {"source", kTensor}},
       .infer = [](Arguments arguments) -> Metas { return {tensor_at(arguments, 0).meta()}; }},
      *autodiff::find_rule("overwrite"))};
  for (const Operator& row : table) {
    const std::string_view name = autodiff::rule_name(row);
    const autodiff::Rule* rule = autodiff::find_rule(name);
    const bool is_variant =
        name != row.name && std::ranges::count(table, name, &Operator::name) > 0;
    if (rule != nullptr && !is_variant)
      gradients.push_back(autodiff::gradient_operator(row, *rule));
  }
  table.insert(table.end(), gradients.begin(), gradients.end());
}

}  // namespace tensorsift::engine
