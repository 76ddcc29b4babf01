// Gathers elementwise operations of one shape into a fused operation, at the place of the last.
#include <algorithm>
#include <utility>

#include "engine/faults/programs.h"
#include "engine/program/passes/passes.h"

namespace tensorsift::engine::ir {
namespace {

// Bounds the search through a chain's operands, and the blocks that are alive at once.
constexpr size_t kLongestChain = 64;

class Fuser {
 public:
  explicit Fuser(Program& program)
      : program_(program), last_reads_(last_reads(program)), is_in_chain_(program.types.size()) {}

  bool run() {
    std::vector<Operation> operations = std::exchange(program_.operations, {});
    program_.operations.reserve(operations.size());
    for (int64_t i = 0; i < std::ssize(operations); ++i) {
      Operation& operation = operations[i];
      if (is_fusable(operation)) {
        if (chain_.size() == kLongestChain ||
            (!chain_.empty() && shape_of(chain_[0]) != shape_of(operation)))
          close_chain(i);
        is_in_chain_[operation.results[0]] = true;
        chain_.push_back(std::move(operation));
        continue;
      }
      // A chain neither fails nor draws, so it may move past all but writes and its own readers.
      const bool is_barrier = operation.writes() && !faults::kFusionMovesReadPastWrite.is_on();
      if (is_barrier || reads_chain(operation)) close_chain(i);
      program_.operations.push_back(std::move(operation));
    }
    close_chain(std::ssize(operations));
    return changed_;
  }

 private:
  const Shape& shape_of(const Operation& operation) const {
    return program_.meta_of(operation.results[0]).shape;
  }

  bool is_fusable(const Operation& operation) const {
    if (operation.code != OpCode::kApply || operation.writes() || operation.is_random())
      return false;
    const Operator& op = *operation.definition->op;
    if (!op.is_elementwise || op.may_return_view || operation.definition->takes_selected_rows)
      return false;
    const Meta& result = program_.meta_of(operation.results[0]);
    if (!result.is_static() || result.shape.empty() || element_count(result.shape) == 0)
      return false;
    const ArgumentList types = arguments_of(operation, program_.types);
    return std::ranges::none_of(
               types, [](const Argument& type) { return std::holds_alternative<Tensors>(type); }) &&
           !may_fail(op, types);
  }

  bool reads_chain(const Operation& operation) const {
    bool reads = false;
    operation.for_each_value([&](Value value) { reads |= is_in_chain_[value]; });
    return reads;
  }

  // Nothing before `position` reads the chain from outside.
  void close_chain(int64_t position) {
    Operation fused{.code = OpCode::kFused, .body = std::exchange(chain_, {})};
    std::vector<Value> inputs;
    for (const Operation& member : fused.body) {
      member.for_each_value([&](Value value) {
        if (!is_in_chain_[value] && std::ranges::count(inputs, value) == 0) inputs.push_back(value);
      });
      if (last_reads_[member.results[0]] >= position) fused.results.push_back(member.results[0]);
    }
    for (const Operation& member : fused.body) is_in_chain_[member.results[0]] = false;
    if (fused.body.size() == 1) program_.operations.push_back(std::move(fused.body[0]));
    if (fused.body.size() <= 1) return;
    fused.operands.assign(inputs.begin(), inputs.end());
    program_.operations.push_back(std::move(fused));
    changed_ = true;
  }

  Program& program_;
  std::vector<int64_t> last_reads_;
  std::vector<Operation> chain_;
  std::vector<bool> is_in_chain_;  // By value.
  bool changed_ = false;
};

}  // namespace

bool fuse_elementwise(Program& program) { return Fuser(program).run(); }

}  // namespace tensorsift::engine::ir
