// Strided, broadcast and fused elementwise work, which includes copies and casts.
#include "cuda/kernels/element_functions.h"
#include "cuda/kernels/parameters.h"
#include "cuda/kernels/thread.h"

namespace tensorsift::cuda {
namespace {

template <typename ValueAt>
TENSORSIFT_DEVICE Number take_step(const Step& step, const ValueAt& value_at) {
  Number operands[Step::kMostOperands];
  for (int i = 0; i < Step::kMostOperands; ++i) {
    operands[i] = i < step.operand_count
                      ? convert(value_at(step.operands[i]), step.operand_dtypes[i])
                      : zero_of(step.dtype);
  }
  return apply_function(step.function, step.dtype, operands);
}

TENSORSIFT_DEVICE void run(const Map& map) {
  const int64_t first = global_thread() * map.per_thread;
  for (int64_t i = first; i < first + map.per_thread && i < map.count; ++i) {
    store(map.output, i, take_step(map.step, [&](int at) { return load(map.inputs[at], i); }));
  }
}

// Each intermediate is rounded to its dtype, so a chain gives what its members would.
TENSORSIFT_DEVICE void run(const Fused& fused) {
  const int64_t i = global_thread();
  if (i >= fused.count) return;
  Number values[Fused::kMostInputs + Fused::kMostSteps];
  for (int at = 0; at < fused.input_count; ++at) values[at] = load(fused.inputs[at], i);
  for (int next = 0; next < fused.step_count; ++next) {
    const Step& step = fused.steps[next];
    const Number result =
        convert(take_step(step, [&](int at) { return values[at]; }), step.result_dtype);
    values[Fused::kMostInputs + next] = result;
    if (fused.outputs[next] == nullptr) continue;
    View output{};
    output.data = fused.outputs[next];
    output.capacity = fused.count;
    output.dtype = step.result_dtype;
    output.rank = 1;
    output.strides[0] = 1;
    store(output, i, result);
  }
}

}  // namespace

TENSORSIFT_KERNEL(Map)
TENSORSIFT_KERNEL(Fused)

}  // namespace tensorsift::cuda
