#include <algorithm>

#include "engine/faults/programs.h"
#include "engine/program/fused_kernel.h"
#include "engine/program/lowering.h"
#include "engine/program/selected_rows.h"

namespace tensorsift::engine::ir {
namespace {

class Execution {
 public:
  Execution(const KernelProgram& lowered, std::span<const Tensor> feeds)
      : program_(lowered.program), values_(program_.types.size()) {
    legacy::check_feeds(program_.feeds, feeds);
    for (const Value feed : lowered.read_feeds) values_[feed] = feeds[feed];
    for (const auto& [value, tensor] : program_.captured) define(value, tensor);
  }

  Tensors run() {
    for (const Operation& operation : program_.operations) {
      operation.for_each_value([this](Value value) {
        if (std::holds_alternative<None>(values_[value]))
          fail(ErrorKind::kRuntime, name_of(value) + " has no value");
      });
      execute(operation);
      for (const Value value : operation.released) values_[value] = None{};
    }
    Tensors outputs;
    for (const Value output : program_.outputs) outputs.push_back(tensor(output));
    return outputs;
  }

 private:
  Tensor& tensor(Value value) { return std::get<Tensor>(values_[value]); }

  void define(Value value, const Tensor& result) {
    if (!program_.meta_of(value).admits(result.meta())) {
      fail(ErrorKind::kRuntime, name_of(value) + " is declared " +
                                    type_text(program_.types[value]) + " but is " +
                                    type_text(result));
    }
    values_[value] = result;
  }

  void execute(const Operation& operation) {
    switch (operation.code) {
      case OpCode::kApply: {
        const Tensors results = operation.definition->op->run(*operation.choice.kernel,
                                                              arguments_of(operation, values_));
        for (size_t i = 0; i < results.size(); ++i) define(operation.results[i], results[i]);
        break;
      }
      case OpCode::kConstant:
        values_[operation.results[0]] = std::get<Argument>(operation.operands[0]);
        break;
      case OpCode::kCombine:
        values_[operation.results[0]] = combine(operation);
        break;
      case OpCode::kToDense:
        define(operation.results[0], to_dense(tensor(operation.value_at(0))));
        break;
      case OpCode::kFused:
        run_fused(program_, operation, values_);
    }
  }

  Tensors combine(const Operation& operation) {
    Tensors items;
    operation.for_each_value([&](Value value) {
      const bool moves = faults::kCombineMovesRepeatedOperand.is_on() &&
                         std::ranges::count(operation.released, value) > 0;
      items.push_back(moves ? std::move(tensor(value)) : tensor(value));
    });
    return items;
  }

  const Program& program_;
  std::vector<Argument> values_;
};

}  // namespace

Tensors run(const KernelProgram& lowered, std::span<const Tensor> feeds) {
  return Execution(lowered, feeds).run();
}

}  // namespace tensorsift::engine::ir
