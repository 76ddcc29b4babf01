#include "engine/program/lowering.h"

#include <algorithm>

#include "engine/faults/device.h"
#include "engine/faults/programs.h"

namespace tensorsift::engine::ir {
namespace {

void choose_kernel(Operation& operation, const Program& program, Backend backend,
                   const KernelRegistry& registry) {
  for (Operation& inner : operation.body) choose_kernel(inner, program, backend, registry);
  // A fused operation is one kernel, so its members go where all of them can.
  const auto fell_back = [&](const Operation& inner) {
    return inner.choice.key.backend != backend;
  };
  if (std::ranges::any_of(operation.body, fell_back)) {
    choose_kernel(operation, program, Backend::kCpu, registry);
  }
  if (operation.code != OpCode::kApply) return;
  const Definition& definition = *operation.definition;
  const Operator& op = *definition.op;
  const ArgumentList types = arguments_of(operation, program.types);
  KernelKey key = kernel_key(definition, types, backend);
  if (faults::kSeedKernelKeyIsInt64.is_on() && definition.is("random_seed"))
    key.dtype = DType::kInt64;
  const bool ignores_attributes = faults::kUniqueIgnoresIsSorted.is_on() && definition.is("unique");
  if (faults::kUniqueRawPlacedOnDevice.is_on() && backend == Backend::kCuda &&
      definition.is("unique")) {
    if (!op.kernel_for(types).cpu_only) key.backend = Backend::kCpu;
    operation.choice = registry.choose(op, op.kernel, key);
    return;
  }
  operation.choice =
      registry.choose(op, ignores_attributes ? op.kernel : op.kernel_for(types), key);
  if (faults::kMomentumAxisSoughtAsAttribute.is_on() && op.name.starts_with("sparse_momentum")) {
    operation.operands[definition.position_of("axis")] = Argument(int64_t{0});
  }
}

}  // namespace

KernelProgram lower(Program program, Backend backend, const KernelRegistry& registry) {
  for (Operation& operation : program.operations)
    choose_kernel(operation, program, backend, registry);
  const std::vector<int64_t> last = last_reads(program);
  std::vector<Value> read_feeds;
  for (uint32_t value = 0; value < last.size(); ++value) {
    if (last[value] == kNeverRead) continue;
    if (last[value] < std::ssize(program.operations)) {
      Operation& reader = program.operations[last[value]];
      reader.released.push_back(Value{value});
      if (faults::kShapeOnlyInputNotFed.is_on() && reader.applies("uniform_random_batch_size_like"))
        continue;
    }
    if (value < program.feeds.size()) read_feeds.push_back(Value{value});
  }
  return {std::move(program), std::move(read_feeds)};
}

}  // namespace tensorsift::engine::ir
