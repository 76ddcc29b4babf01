#include "cuda/sweeps/sweep.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "cuda/ops/operands.h"
#include "cuda/runtime/launch.h"
#include "cuda/sweeps/kernels.h"
#include "engine/api.h"
#include "engine/device.h"

namespace tensorsift::cuda {
namespace {

using engine::Tensor;

constexpr int kInputsPerThread = 256;
// The golden section spreads any number of steps evenly.
constexpr double kSampleStep = 0.6180339887498949;

template <typename T>
std::vector<T> read(const Tensor& tensor) {
  const std::vector<std::byte> bytes = tensor.to_bytes();
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

Tensor results_on(const SweptOperator& op, const Slice& slice) {
  const DType dtype = op.takes_pairs ? DType::kFloat16 : DType::kFloat32;
  const Tensor x = Tensor::zeros(dtype, {slice.size()});
  const Tensor y = op.takes_pairs ? Tensor::zeros(dtype, {slice.size()}) : x;
  launch(WriteInputs{slice, output(x), output(y)}, grid_for(slice.size()));
  std::vector<engine::Argument> arguments = {x};
  if (op.takes_pairs) arguments.emplace_back(y);
  arguments.insert(arguments.end(), op.settings.begin(), op.settings.end());
  return engine::call(op.name, arguments)[0];
}

}  // namespace

// In the order of `Formula`.
const std::vector<SweptOperator>& swept_operators() {
  static const std::vector<SweptOperator> operators = [] {
#define TENSORSIFT_UNARY(name, value) {#name, false},
#define TENSORSIFT_BINARY(name, value) {#name, true},
    std::vector<SweptOperator> all = {TENSORSIFT_UNARY_FORMULAS(TENSORSIFT_UNARY)
                                          TENSORSIFT_BINARY_FORMULAS(TENSORSIFT_BINARY)};
#undef TENSORSIFT_UNARY
#undef TENSORSIFT_BINARY
    all[static_cast<int>(Formula::threshold)].settings = {kThresholdEdge, kThresholdValue};
    return all;
  }();
  return operators;
}

SweepResult sweep(const SweptOperator& op, int64_t inputs, int64_t inputs_at_once) {
  engine::set_backend(engine::Backend::kCuda);
  const std::vector<SweptOperator>& all = swept_operators();
  const auto formula =
      static_cast<Formula>(std::ranges::find(all, op.name, &SweptOperator::name) - all.begin());
  Slice slice{.takes_pairs = op.takes_pairs};
  const int groups = kEveryInput >> slice.fraction_bits();
  const int64_t per_group = inputs / groups;
  slice.taken_bits = std::countr_zero<uint64_t>(per_group);
  slice.groups = std::clamp<int64_t>(inputs_at_once / per_group, 1, groups);
  slice.stride = inputs == kEveryInput
                     ? 1
                     : static_cast<uint32_t>(std::ldexp(kSampleStep, slice.fraction_bits())) | 1;
  const int lanes = std::max<int64_t>(1, per_group / kInputsPerThread);

  const Tensor keys = Tensor::zeros(DType::kInt64, {groups});
  const Tensor counts = Tensor::zeros(DType::kInt64, {groups});
  const Tensor worst = Tensor::zeros(DType::kFloat64, {groups});
  for (; slice.first_group < groups; slice.first_group += slice.groups) {
    const Tensor results = results_on(op, slice);
    launch(MeasureErrors{slice, formula, lanes, input(results), output(keys), output(counts)},
           grid_for(int64_t{slice.groups} * lanes));
    launch(KeepWorstResults{slice, input(results), input(keys), output(worst)},
           grid_for(slice.groups));
  }

  const std::vector<int64_t> counted = read<int64_t>(counts);
  const std::vector<WorstKey> found = read<WorstKey>(keys);
  const std::vector<double> values = read<double>(worst);
  SweepResult result{.inputs = std::reduce(counted.begin(), counted.end())};
  for (int group = 0; group < groups; ++group) {
    slice.first_group = group - group % slice.groups;
    const uint32_t number = slice.number_of(~found[group].inverted_element);
    result.worst.push_back({operand_value(slice, number, 0), operand_value(slice, number, 1),
                            values[group], found[group].ulps});
  }
  std::ranges::sort(result.worst, std::greater{}, &WorstCase::ulps);
  return result;
}

}  // namespace tensorsift::cuda
