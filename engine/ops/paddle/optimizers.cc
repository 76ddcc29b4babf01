// Optimizer steps. They compute in float64, and give the new state as fresh tensors.
#include <numbers>

#include "engine/ops/eigen.h"
#include "engine/ops/paddle/families.h"
#include "engine/ops/random.h"

namespace tensorsift::engine {
namespace {

// 16-bit parameters are too coarse for small steps, so their state is float32.
DType state_dtype(DType parameter) {
  kFloats.check(parameter);
  return promote(parameter, DType::kFloat32);
}

void check_needs_no_master(DType parameter) {
  if (state_dtype(parameter) != parameter) fail_unsupported(parameter);
}

void expect(const Argument& argument, std::string_view name, const Meta& wanted) {
  if (std::get<Tensor>(argument).meta() != wanted) {
    fail(ErrorKind::kValue, std::string(name) + " must be " + to_string(wanted));
  }
}

Metas infer_dpsgd(Arguments arguments) {
  const Meta& x = tensor_at(arguments, 0).meta();
  check_needs_no_master(x.dtype);
  expect(arguments[1], "grad", x);
  expect(arguments[2], "learning_rate", {x.dtype, {1}});
  for (size_t i = 3; i < 6; ++i) attribute_at(arguments, i);
  return {x};
}

// By Box and Muller's method.
double draw_normal(int64_t own_seed) {
  const std::vector<uint64_t> words = draw_words(own_seed, 2);
  return std::sqrt(-2 * std::log1p(-unit_fraction(words[0], 53))) *
         std::cos(2 * std::numbers::pi * unit_fraction(words[1], 53));
}

Tensors dpsgd(Arguments arguments, const Metas& results) {
  std::vector<double> x = load<double>(tensor_at(arguments, 0));
  std::vector<double> grad = load<double>(tensor_at(arguments, 1));
  const double rate = load<double>(tensor_at(arguments, 2))[0];
  const double norm = std::sqrt(as_array(grad).square().sum());
  const double scale = maximum(1.0, norm / attribute_at(arguments, 3));
  const double noise = attribute_at(arguments, 5) * draw_normal(int_at(arguments, 6));
  as_array(x) -= rate * (as_array(grad) / scale + noise / attribute_at(arguments, 4));
  return {make_tensor(results[0], x)};
}

// Both momentum operators begin with these parameters, and end with `kMomentumAttributes`.
enum MomentumInput : size_t { kParameter, kAxis, kPositions, kGrad, kVelocity, kRate, kMaster };
enum MomentumAttribute : size_t { kMu, kNesterov, kDecay, kRescale, kMomentumAttributes };

bool has_master(Arguments arguments) { return arguments.size() - kMomentumAttributes > kMaster; }

Metas infer_momentum(Arguments arguments) {
  const Meta& x = tensor_at(arguments, kParameter).meta();
  const Meta state{state_dtype(x.dtype), x.shape};
  if (x.shape.size() != 2) fail(ErrorKind::kValue, "x must be a matrix");
  check_index_vector(tensor_at(arguments, kPositions));
  Meta grad = x;
  grad.shape[wrap_dim(int_at(arguments, kAxis), 2)] = tensor_at(arguments, kPositions).numel();
  expect(arguments[kGrad], "grad", grad);
  expect(arguments[kVelocity], "velocity", state);
  expect(arguments[kRate], "learning_rate", {state.dtype, {1}});
  if (has_master(arguments)) {
    expect(arguments[kMaster], "master", state);
    return {x, state, state};
  }
  check_needs_no_master(x.dtype);
  return {x, state};
}

Tensors sparse_momentum(Arguments arguments, const Metas& results) {
  const Arguments attributes = arguments.last(kMomentumAttributes);
  const Shape& shape = results[0].shape;
  const size_t axis = wrap_dim(int_at(arguments, kAxis), 2);
  std::vector<double> grad =
      scatter_slices(tensor_at(arguments, kGrad), axis,
                     load_positions(tensor_at(arguments, kPositions), shape[axis]), shape);
  std::vector<double> x =
      load<double>(tensor_at(arguments, has_master(arguments) ? kMaster : kParameter));
  std::vector<double> velocity = load<double>(tensor_at(arguments, kVelocity));
  const double rate = load<double>(tensor_at(arguments, kRate))[0];
  const double mu = attribute_at(attributes, kMu);
  const double decay = attribute_at(attributes, kDecay);

  as_array(grad) *= attribute_at(attributes, kRescale);
  if (decay != 0) as_array(grad) += decay * as_array(x);
  as_array(velocity) = mu * as_array(velocity) + as_array(grad);
  if (bool_at(attributes, kNesterov)) {
    as_array(x) -= rate * (as_array(grad) + mu * as_array(velocity));
  } else {
    as_array(x) -= rate * as_array(velocity);
  }
  Tensors updated = {make_tensor(results[0], x), make_tensor(results[1], velocity)};
  if (has_master(arguments)) updated.push_back(make_tensor(results[2], x));
  return updated;
}

}  // namespace

void add_optimizers(Table& table) {
  table.push_back({.name = "dpsgd",
                   .parameters = {{"x", kTensor},
                                  {"grad", kTensor},
                                  {"learning_rate", kTensor},
                                  {"clip", kScalar, 10.0},
                                  {"batch_size", kScalar, 16.0},
                                  {"sigma", kScalar, 1.0},
                                  {"seed", kInt, int64_t{0}}},
                   .infer = infer_dpsgd,
                   .kernel = {.function = dpsgd, .cpu_only = true},
                   .is_random = true});
  Operator momentum{.name = "sparse_momentum",
                    .parameters = {{"x", kTensor},
                                   {"axis", kInt, std::nullopt, true},
                                   {"index", kTensor},
                                   {"grad", kTensor},
                                   {"velocity", kTensor},
                                   {"learning_rate", kTensor},
                                   {"mu", kScalar},
                                   {"use_nesterov", kBool, false},
                                   {"l2_decay", kScalar, 0.0},
                                   {"rescale_grad", kScalar, 1.0}},
                    .infer = infer_momentum,
                    .kernel = {sparse_momentum},
                    .fails_on_data = always,
                    .result_count = 2};
  table.push_back(momentum);
  momentum.name = "sparse_momentum_master";
  momentum.parameters.insert(momentum.parameters.begin() + kMaster, {"master", kTensor});
  momentum.result_count = 3;
  table.push_back(std::move(momentum));
}

}  // namespace tensorsift::engine
