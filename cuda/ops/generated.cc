// Counting and random operators.
#include "cuda/ops/families.h"
#include "engine/ops/paddle/families.h"

namespace tensorsift::cuda {
namespace {

// The stream is taken even for an empty result, as on the CPU.
Tensor drawn(Draw draw, int64_t own_seed, const Meta& meta) {
  Tensor result = zeros(meta);
  draw.stream = engine::take_stream(own_seed);
  draw.fraction_bits = engine::significand_bits(meta.dtype);
  draw.count = result.numel();
  draw.output = output(result);
  launch(draw, grid_for(draw.count));
  return result;
}

Draw integers(int64_t low, int64_t high) {
  return {.law = Law::kIntegers,
          .least = low,
          .width = static_cast<uint64_t>(high) - static_cast<uint64_t>(low)};
}

Tensors uniform(Arguments arguments, const Metas& results) {
  enum : size_t {
    kMin,
    kMax,
    kSeed,
    kDiagonalLength,
    kDiagonalGap,
    kDiagonalValue,
    kDType,
    kCount
  };
  const Arguments own = arguments.last(kCount);
  const auto bound = [&](size_t i) {
    return convert(number(engine::attribute_at(own, i)), results[0].dtype).real;
  };
  const Tensor result = drawn({.law = Law::kUniform, .low = bound(kMin), .high = bound(kMax)},
                              int_at(own, kSeed), results[0]);
  const int64_t length = int_at(own, kDiagonalLength);
  const int64_t step = length > 1 ? int_at(own, kDiagonalGap) + 1 : 1;
  assign(result.view({{length}, {step}}),
         engine::as_tensor(engine::attribute_at(own, kDiagonalValue)));
  return {result};
}

Tensors randint(Arguments arguments, const Metas& results) {
  return {drawn(integers(int_at(arguments, 0), int_at(arguments, 1)), int_at(arguments, 3),
                results[0])};
}

Tensors exponential(Arguments arguments, const Metas& results) {
  return {
      drawn({.law = Law::kExponential, .rate = engine::attribute_at(arguments, 1)}, 0, results[0])};
}

Tensors random_seed(Arguments arguments, const Metas& results) {
  const int64_t given = int_at(arguments, 0);
  if (given != 0 && !bool_at(arguments, 1)) return {counted(results[0], given)};
  return {drawn(integers(1, int64_t{1} << 31), 0, results[0])};
}

}  // namespace

Tensor counted(const Meta& meta, int64_t first) {
  Tensor result = zeros(meta);
  launch(Count{output(result), result.numel(), first}, grid_for(result.numel()));
  return result;
}

void add_generated(Kernels& kernels) {
  kernels.insert({
      {"arange", {[](Arguments, const Metas& results) { return Tensors{counted(results[0], 0)}; }}},
      {"uniform", {uniform}},
      {"uniform_random_batch_size_like", {uniform}},
      {"randint", {randint}},
      {"exponential", {exponential}},
      {"random_seed", {random_seed}},
  });
}

}  // namespace tensorsift::cuda
