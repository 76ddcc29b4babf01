// Elementwise operators, alone and fused.
#include <algorithm>
#include <cstdlib>

#include "cuda/ops/families.h"
#include "engine/faults/device.h"
#include "engine/program/ir.h"

namespace tensorsift::cuda {
namespace {

namespace faults = engine::faults;
namespace ir = engine::ir;

Map map_of(const Step& step, std::span<const Tensor> operands, const Tensor& target) {
  Map kernel{.count = target.numel(), .per_thread = 1, .step = step};
  for (size_t i = 0; i < operands.size(); ++i) {
    View& view = kernel.inputs[i] = input(operands[i].broadcast_to(target.shape()));
    if (faults::kDeviceIgnoresStride.is_on() && view.rank == 1 && view.strides[0] > 1) {
      view.strides[0] = 1;
    }
    kernel.step.operands[i] = i;
  }
  kernel.output = output(target);
  return kernel;
}

void launch_map(Map kernel) {
  Grid grid = grid_for(kernel.count);
  if (grid.blocks > 1 && faults::kGridDropsTail.is_on()) grid.blocks = kernel.count / grid.threads;
  if (grid.blocks > 1 && faults::kGridOverrunsTail.is_on())
    kernel.count = grid.blocks * grid.threads;
  launch(kernel, grid);
}

Tensor map_step(const Step& step, std::span<const Tensor> operands, const Meta& meta) {
  Tensor result = zeros(meta);
  if (result.numel() > 0) launch_map(map_of(step, operands, result));
  return result;
}

Step uniform_step(Function function, int operand_count, DType dtype) {
  Step step{.function = function, .operand_count = operand_count, .dtype = dtype};
  std::ranges::fill(step.operand_dtypes, dtype);
  return step;
}

// An omitted bound and the dtype of `cast` are no operands.
bool is_operand(const Argument& argument) {
  return !engine::is_none(argument) && !std::holds_alternative<DType>(argument);
}

// All of the step but where its operands are.
Step step_of(const engine::Operator& op, Function function, Arguments arguments, DType result) {
  const auto [tensors, scalars] = op.operand_dtypes ? op.operand_dtypes(arguments, result)
                                                    : engine::OperandDTypes{result, result};
  if (function == "clamp"_fn && engine::is_none(arguments[1])) function = "clamp_max"_fn;
  if (function == "clamp"_fn && engine::is_none(arguments[2])) function = "clamp_min"_fn;
  if (faults::kExpUsesFastMath.is_on() && function == "exp"_fn && tensors == DType::kFloat32) {
    function = "fast_exp"_fn;
  }
  Step step{.function = function, .dtype = tensors, .result_dtype = result};
  for (const Argument& argument : arguments) {
    if (!is_operand(argument)) continue;
    step.operand_dtypes[step.operand_count++] = engine::is_tensor(argument) ? tensors : scalars;
  }
  return step;
}

// A kernel cannot throw, so the host looks at integer divisors and exponents first.
void check_second_operand(const engine::Operator& op, const Step& step, Arguments arguments) {
  const engine::KernelScope host(engine::Backend::kCpu);
  if (!op.fails_on_data(arguments)) return;
  const Tensor operand = engine::as_tensor(arguments[1]);
  for (const int64_t value :
       engine::load<int64_t>(promoted(operand, step.dtype, operand.shape()))) {
    if (step.function == "pow"_fn && value < 0) {
      fail(engine::ErrorKind::kValue, "integers to negative powers are not allowed");
    }
    if (step.function != "pow"_fn && value == 0) {
      fail(engine::ErrorKind::kZeroDivision, "integer division by zero");
    }
  }
}

Tensor run_operator(const engine::Operator& op, Function function, Arguments arguments,
                    const Meta& result) {
  const Step step = step_of(op, function, arguments, result.dtype);
  Tensors operands;
  for (const Argument& argument : arguments) {
    if (is_operand(argument)) operands.push_back(engine::as_tensor(argument));
  }
  if (op.fails_on_data != nullptr && engine::element_count(result.shape) > 0) {
    check_second_operand(op, step, arguments);
  }
  return map_step(step, operands, result);
}

// Also true for windows that share elements, which `Tensor::overlaps_itself` does not see.
bool may_overlap_itself(const Tensor& tensor) {
  if (tensor.is_contiguous()) return false;
  std::vector<std::pair<int64_t, int64_t>> dims;
  for (size_t dim = 0; dim < tensor.rank(); ++dim) {
    if (tensor.shape()[dim] > 1)
      dims.emplace_back(std::abs(tensor.strides()[dim]), tensor.shape()[dim]);
  }
  std::ranges::sort(dims);
  int64_t reach = 0;
  for (const auto& [stride, extent] : dims) {
    if (stride <= reach) return true;
    reach += stride * (extent - 1);
  }
  return false;
}

// As many members of a fused operation as fit the parameters of one launch.
class Chain {
 public:
  explicit Chain(Shape shape) : shape_(std::move(shape)) {}

  bool is_full() const {
    return kernel_.step_count == Fused::kMostSteps ||
           inputs_.size() + Step::kMostOperands > Fused::kMostInputs;
  }

  void add(const ir::Operation& member, Arguments arguments, DType result) {
    const engine::Operator& op = *member.definition->op;
    Step step = step_of(op, find_function(op.name).value(), arguments, result);
    for (size_t i = 0, next = 0; i < arguments.size(); ++i) {
      if (is_operand(arguments[i]))
        step.operands[next++] = slot_of(member.operands[i], arguments[i]);
    }
    slots_[member.results[0]] = Fused::kMostInputs + kernel_.step_count;
    kernel_.steps[kernel_.step_count++] = step;
  }

  template <typename IsNeeded>
  void run(std::vector<Argument>& values, const IsNeeded& is_needed) {
    kernel_.count = engine::element_count(shape_);
    for (const Tensor& tensor : inputs_) kernel_.inputs[kernel_.input_count++] = input(tensor);
    for (const auto& [value, slot] : slots_) {
      if (slot < Fused::kMostInputs || !is_needed(value)) continue;
      const int step = slot - Fused::kMostInputs;
      const Tensor result = zeros({kernel_.steps[step].result_dtype, shape_});
      kernel_.outputs[step] = output(result).data;
      values[value] = result;
    }
    launch(kernel_, grid_for(kernel_.count));
  }

 private:
  int slot_of(const ir::Operand& operand, const Argument& argument) {
    if (const auto* value = std::get_if<ir::Value>(&operand)) {
      const auto [entry, is_new] = slots_.try_emplace(*value, inputs_.size());
      if (!is_new) return entry->second;
    }
    inputs_.push_back(engine::as_tensor(argument).broadcast_to(shape_));
    return inputs_.size() - 1;
  }

  Shape shape_;
  Fused kernel_{};
  Tensors inputs_;
  std::map<ir::Value, int> slots_;
};

bool reads(const ir::Operation& operation, ir::Value value) {
  bool found = false;
  operation.for_each_value([&](ir::Value operand) { found |= operand == value; });
  return found;
}

}  // namespace

Tensor map(Function function, std::initializer_list<Argument> operands, DType dtype,
           const Meta& result) {
  Tensors tensors;
  tensors.reserve(operands.size());
  for (const Argument& operand : operands) tensors.push_back(engine::as_tensor(operand));
  return map_step(uniform_step(function, tensors.size(), dtype), tensors, result);
}

void copy_into(const Tensor& target, const Tensor& broadcast_source) {
  Tensor source = broadcast_source;
  if (source.storage_id() == target.storage_id()) source = copy_as(source, source.dtype());
  Map kernel = map_of(uniform_step("cast"_fn, 1, target.dtype()), {&source, 1}, target);
  if (!may_overlap_itself(target)) return launch_map(kernel);
  // One thread, so that the last write to a place wins.
  kernel.per_thread = kernel.count;
  launch(kernel, {1, 1});
}

void run_fused(const ir::Program& program, const ir::Operation& fused,
               std::vector<Argument>& values) {
  for (auto next = fused.body.begin(); next != fused.body.end();) {
    Chain chain(program.meta_of(next->results[0]).shape);
    for (; next != fused.body.end() && !chain.is_full(); ++next) {
      const ir::Value result = next->results[0];
      chain.add(*next, arguments_of(*next, values), program.meta_of(result).dtype);
      values[result] = program.types[result];
    }
    chain.run(values, [&](ir::Value value) {
      return std::ranges::count(fused.results, value) > 0 ||
             std::any_of(next, fused.body.end(),
                         [&](const ir::Operation& later) { return reads(later, value); });
    });
  }
}

void add_elementwise(Kernels& kernels) {
  for (const engine::Operator& op : engine::operators()) {
    const std::optional<Function> function = find_function(op.name);
    if (!function) continue;
    kernels[op.name] = {[&op, function](Arguments arguments, const Metas& results) {
      return Tensors{run_operator(op, *function, arguments, results[0])};
    }};
  }
}

}  // namespace tensorsift::cuda
