// Optimizer steps. They give the new state, through which no gradient flows.
#include "reference/operators/along_axes/lanes.h"
#include "reference/operators/random.h"

namespace tensorsift {
namespace {

using Call = const Invocation&;

std::vector<Real> untracked(Call call, int index, const Arithmetic& in, const Shape& shape) {
  const Array array = call.raw(index).copy();
  require_modelled(array.dtype == in.dtype && array.shape == shape, "state unlike the parameter");
  std::vector<Real> values(array.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = in(array[i].real).detached();
  return values;
}

Value dpsgd(Call call) {
  const Shape& shape = call.raw(0).shape;
  const std::vector<Real> x = untracked(call, 0, call.in, shape);
  const std::vector<Real> grad = untracked(call, 1, call.in, shape);
  const Real rate = untracked(call, 2, call.in, {1})[0];
  const Real norm = loosened(sqrt(abs(sum(call.in, each(grad, square)))));
  Real scale = max(call.in(1), norm / call.number(3));
  // A kernel that asks whether the norm exceeds the clip leaves a NaN norm unclipped.
  if (scale.may_be_nan) scale.include(1);
  const Real batch_size = call.number(4);
  const Real sigma = call.number(5);
  const int64_t seed = call.arguments[6].to_integer();
  const Draws draws(call, seed);
  const Real noise = sigma * call.in.rounded(draws.normal()) / batch_size;
  Array result = call.result(shape);
  for (size_t i = 0; i < x.size(); ++i)
    result[i].real = either_zero(x[i] - rate * (grad[i] / scale + noise));
  // Paddle takes seed 0 from the clock.
  return seed != 0 ? draws.repeatable(std::move(result)) : Value::of(std::move(result));
}

// For each element of the matrix, the gradients that the index sends there.
std::vector<std::vector<Real>> scattered_gradients(Call call, const Arithmetic& in) {
  const Shape& shape = call.raw(0).shape;
  const Shape axes = call.mutable_integers(1);
  require_modelled(shape.size() == 2 && axes.size() == 1 && !call.arguments[1].is_sequence() &&
                       call.raw(2).rank() == 1,
                   "a sparse update other than of a matrix along one axis");
  const int axis = normalize_dim(axes[0], 2);
  const std::vector<int64_t> index = call.indices(2, shape[axis]);
  Shape grad_shape = shape;
  grad_shape[axis] = std::ssize(index);
  const std::vector<Real> grad = untracked(call, 3, call.in, grad_shape);
  std::vector<std::vector<Real>> terms(size_of(shape));
  for (size_t i = 0; i < grad.size(); ++i) {
    Shape at = unravel(i, grad_shape);
    at[axis] = index[at[axis]];
    terms[ravel(at, shape)].push_back(in(grad[i]));
  }
  return terms;
}

Value sparse_momentum(Call call, bool has_master) {
  Arithmetic in = call.in;
  if (is_half(in.dtype)) in.dtype = DType::kFloat32;
  const auto attribute = [&](int index) {
    return in(convert_constant(call.arguments[index + has_master], in.dtype, in).real);
  };
  const Shape& shape = call.raw(0).shape;
  const std::vector<std::vector<Real>> terms = scattered_gradients(call, in);
  const std::vector<Real> x = untracked(call, has_master ? 6 : 0, in, shape);
  const std::vector<Real> velocity = untracked(call, 4, in, shape);
  const Real rate = untracked(call, 5, in, {1})[0];
  const Real mu = attribute(6);
  const bool is_nesterov = call.flag(7 + has_master);
  const Real decay = attribute(8);
  const Real rescale = attribute(9);
  require_modelled(rescale.is_finite(), "a scale that is not finite");

  Array new_x = Array::zeros(in.dtype, shape);
  Array new_velocity = Array::zeros(in.dtype, shape);
  for (size_t i = 0; i < x.size(); ++i) {
    Real grad = rescale * sum(in, terms[i]);
    // Each term may be scaled first, and the decay added anywhere among them.
    std::vector<Real> scaled = each(terms[i], [&](In term) { return rescale * term; });
    if (decay.may_be_nonzero()) grad = grad + scaled.emplace_back(decay * x[i]);
    grad.include(sum(in, scaled));
    const Real speed = either_zero(mu * velocity[i] + grad);
    new_velocity[i].real = speed;
    new_x[i].real = either_zero(x[i] - rate * (is_nesterov ? grad + mu * speed : speed));
  }
  std::vector<Value> results = {Value::of(convert(new_x, call.dtype, in)),
                                Value::of(std::move(new_velocity))};
  if (has_master) results.push_back(Value::of(std::move(new_x)));
  return Value::tuple(std::move(results));
}

}  // namespace

Rows optimizer_operators() {
  constexpr DTypeSet kWideFloats = {DType::kFloat32, DType::kFloat64};
  const Parameter learning_rate = {"learning_rate", Role::kRate};
  const Operator momentum = {.name = "sparse_momentum",
                             .parameters = {kX,
                                            {"axis", Role::kMutableDim},
                                            {"index", Role::kIndexVector},
                                            {"grad", Role::kSource},
                                            {"velocity", Role::kState},
                                            learning_rate,
                                            {"mu", Role::kPositive},
                                            {"use_nesterov", Role::kFlag, Value::boolean(false)},
                                            {"l2_decay", Role::kPositive, Value::real(0)},
                                            {"rescale_grad", Role::kPositive, Value::real(1)}},
                             .accepts = kWideFloats,
                             .result = Result::kSame,
                             .evaluate = [](Call call) { return sparse_momentum(call, false); },
                             .rank = 2};
  Operator with_master = momentum;
  with_master.name += "_master";
  with_master.parameters.insert(with_master.parameters.begin() + 6, {"master", Role::kState});
  with_master.accepts = kFloats;
  with_master.evaluate = [](Call call) { return sparse_momentum(call, true); };
  return {{.name = "dpsgd",
           .parameters = {kX,
                          {"grad", Role::kMatching},
                          learning_rate,
                          {"clip", Role::kPositive, Value::real(10)},
                          {"batch_size", Role::kPositive, Value::real(16)},
                          {"sigma", Role::kPositive, Value::real(1)},
                          kSeed},
           .accepts = kWideFloats,
           .result = Result::kSame,
           .evaluate = dpsgd,
           .is_random = true},
          momentum,
          with_master};
}

}  // namespace tensorsift
