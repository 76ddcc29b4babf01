// Random operators. Element i of a result comes from word i of one stream.
#include <cmath>

#include "engine/faults/sampling.h"
#include "engine/ops/paddle/families.h"
#include "engine/ops/random.h"

namespace tensorsift::engine {
namespace {

// Each is a number of the result's dtype, so none rounds up to 1.
std::vector<double> draw_fractions(int64_t own_seed, const Meta& result) {
  std::vector<double> fractions;
  for (const uint64_t word : draw_words(own_seed, element_count(result.shape))) {
    fractions.push_back(unit_fraction(word, significand_bits(result.dtype)));
  }
  return fractions;
}

Tensor draw_integers(int64_t own_seed, int64_t low, int64_t high, const Meta& result) {
  const __uint128_t width = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  std::vector<int64_t> values;
  for (const uint64_t word : draw_words(own_seed, element_count(result.shape))) {
    values.push_back(static_cast<int64_t>(low + static_cast<uint64_t>(word * width >> 64)));
  }
  return make_tensor(result, values);
}

std::vector<double> rounded(const std::vector<double>& values, DType dtype) {
  return load<double>(make_tensor({dtype, {std::ssize(values)}}, values));
}

// The parameters with which both uniform operators end.
struct Uniform {
  static constexpr size_t kParameterCount = 7;

  explicit Uniform(Arguments all) {
    const Arguments own = all.last(kParameterCount);
    dtype = std::get<DType>(own[6]);
    kFloats.check(dtype);
    const std::vector<double> bounds = rounded({attribute_at(own, 0), attribute_at(own, 1)}, dtype);
    low = bounds[0];
    high = bounds[1];
    own_seed = int_at(own, 2);
    diagonal_length = int_at(own, 3);
    diagonal_gap = int_at(own, 4);
    diagonal_value = attribute_at(own, 5);
  }

  static std::vector<Parameter> after(std::vector<Parameter> parameters) {
    parameters.insert(parameters.end(), {{"min", kScalar, -1.0},
                                         {"max", kScalar, 1.0},
                                         {"seed", kInt, int64_t{0}},
                                         {"diag_num", kInt, int64_t{0}},
                                         {"diag_step", kInt, int64_t{0}},
                                         {"diag_val", kScalar, 1.0},
                                         {"dtype", kDType, DType::kFloat32}});
    return parameters;
  }

  Metas describe(const Shape& shape) const {
    if (!(low < high) || std::isinf(high - low)) fail(ErrorKind::kValue, "min must be below max");
    const __int128_t last = (__int128_t{diagonal_length} - 1) * (__int128_t{diagonal_gap} + 1);
    if (last >= element_count(shape) || diagonal_length < 0 || diagonal_gap < 0) {
      fail(ErrorKind::kValue, "the diagonal does not fit " + format_shape(shape));
    }
    return {{dtype, shape}};
  }

  DType dtype;
  double low, high;
  int64_t own_seed;
  int64_t diagonal_length, diagonal_gap;
  double diagonal_value;
};

Metas infer_uniform(Arguments arguments) {
  return Uniform(arguments).describe(ints_at(arguments, 0));
}

Metas infer_batch_size_like(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  Shape shape = ints_at(arguments, 1);
  if (x.rank() == 0 || shape.empty()) fail(ErrorKind::kValue, "a 0-d tensor has no batch size");
  shape[wrap_dim(int_at(arguments, 3), shape.size())] =
      x.shape()[wrap_dim(int_at(arguments, 2), x.rank())];
  return Uniform(arguments).describe(shape);
}

Tensors uniform(Arguments arguments, const Metas& results) {
  const Uniform law(arguments);
  std::vector<double> values = draw_fractions(law.own_seed, results[0]);
  for (double& value : values) value = std::fma(value, law.high - law.low, law.low);
  values = rounded(values, law.dtype);
  for (double& value : values) value = value < law.high ? value : law.low;
  for (int64_t i = 0; i < law.diagonal_length; ++i) {
    values[i * law.diagonal_gap + i] = law.diagonal_value;
  }
  return {make_tensor(results[0], values)};
}

Metas infer_randint(Arguments arguments) {
  const DType dtype = std::get<DType>(arguments[4]);
  check_int32_or_int64(dtype);
  const int64_t low = int_at(arguments, 0);
  const int64_t high = int_at(arguments, 1);
  if (low >= high || (dtype == DType::kInt32 && (low < INT32_MIN || high - 1 > INT32_MAX))) {
    fail(ErrorKind::kValue, "low must be below high, and both within the dtype");
  }
  element_count(ints_at(arguments, 2));
  return {{dtype, ints_at(arguments, 2)}};
}

Tensors randint(Arguments arguments, const Metas& results) {
  return {
      draw_integers(int_at(arguments, 3), int_at(arguments, 0), int_at(arguments, 1), results[0])};
}

Metas infer_exponential(Arguments arguments) {
  kFloats.check(tensor_at(arguments, 0).dtype());
  if (!(attribute_at(arguments, 1) > 0)) fail(ErrorKind::kValue, "lam must be positive");
  return {tensor_at(arguments, 0).meta()};
}

Tensors exponential(Arguments arguments, const Metas& results) {
  const double rate = attribute_at(arguments, 1);
  std::vector<double> values = draw_fractions(0, results[0]);
  const double divisor = faults::kRateTakenForScale.is_on() ? 1 / rate : rate;
  for (double& value : values) value = unit_exponential(value) / divisor;
  return {make_tensor(results[0], values)};
}

Metas infer_random_seed(Arguments arguments) {
  if (int_at(arguments, 0) < INT32_MIN || int_at(arguments, 0) > INT32_MAX) {
    fail(ErrorKind::kValue, "the seed must fit int32");
  }
  return {{DType::kInt32, {1}}};
}

Tensors random_seed(Arguments arguments, const Metas& results) {
  const int64_t given = int_at(arguments, 0);
  if (given != 0 && !bool_at(arguments, 1)) return {make_tensor(results[0], std::vector{given})};
  return {draw_integers(0, 1, int64_t{1} << 31, results[0])};
}

const Kernel* choose_seed_kernel(Arguments arguments) {
  static const Kernel forced{.function = random_seed, .cpu_only = true};
  return bool_at(arguments, 2) ? &forced : nullptr;
}

}  // namespace

void add_sampling(Table& table) {
  const Parameter shape{"shape", kInts, std::nullopt, true};
  const Parameter own_seed{"seed", kInt, int64_t{0}};
  table.push_back({.name = "uniform",
                   .parameters = Uniform::after({shape}),
                   .infer = infer_uniform,
                   .kernel = {uniform},
                   .is_random = true});
  table.push_back({.name = "uniform_random_batch_size_like",
                   .parameters = Uniform::after({{"x", kTensor},
                                                 {"shape", kInts},
                                                 {"input_dim", kInt, int64_t{0}},
                                                 {"output_dim", kInt, int64_t{0}}}),
                   .infer = infer_batch_size_like,
                   .kernel = {uniform},
                   .is_random = true});
  table.push_back(
      {.name = "randint",
       .parameters =
           {{"low", kInt}, {"high", kInt}, shape, own_seed, {"dtype", kDType, DType::kInt64}},
       .infer = infer_randint,
       .kernel = {randint},
       .is_random = true});
  table.push_back(
      {.name = "random_seed",
       .parameters = {own_seed, {"deterministic", kBool, false}, {"force_cpu", kBool, false}},
       .infer = infer_random_seed,
       .kernel = {random_seed},
       .choose_kernel = choose_seed_kernel,
       .is_random = true});
  add_with_in_place(table, {.name = "exponential",
                            .parameters = {{"x", kTensor}, {"lam", kScalar, 1.0}},
                            .infer = infer_exponential,
                            .kernel = {exponential},
                            .is_random = true});
}

}  // namespace tensorsift::engine
