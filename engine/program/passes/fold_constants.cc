// Computes what depends on no feed, and removes operations that leave their operand as it is.
#include <algorithm>
#include <utility>

#include "engine/core/elements.h"
#include "engine/faults/programs.h"
#include "engine/program/passes/aliases.h"
#include "engine/program/passes/passes.h"
#include "engine/program/selected_rows.h"

namespace tensorsift::engine::ir {
namespace {

// A larger result costs more to keep than to compute.
constexpr int64_t kLargestConstant = 1 << 16;

class Folder {
 public:
  explicit Folder(Program& program)
      : program_(program),
        aliases_(program),
        replacements_(program),
        known_(program.types.size()) {}

  bool run() {
    std::vector<Operation> operations = std::exchange(program_.operations, {});
    program_.operations.reserve(operations.size());
    for (Operation& operation : operations) {
      replacements_.apply(operation);
      if (operation.code == OpCode::kApply) {
        while (move_constant_right(operation) || turn_into_clone(operation)) changed_ = true;
        if (drop_clone(operation) || evaluate(operation)) {
          changed_ = true;
          continue;
        }
      } else {
        note_builtin(operation);
      }
      program_.operations.push_back(std::move(operation));
    }
    replacements_.apply(program_.outputs);
    return changed_;
  }

 private:
  bool is_known(Value value) const { return !std::holds_alternative<None>(known_[value]); }

  bool reads_only_known(const Operation& operation) const {
    bool known = true;
    operation.for_each_value([&](Value value) { known &= is_known(value); });
    return known;
  }

  // Whether each run must give it storage of its own.
  bool needs_storage(Value value) {
    return aliases_.of(value).is_written || aliases_.of(value).is_returned;
  }

  void note_builtin(const Operation& operation) {
    if (operation.code == OpCode::kConstant) {
      known_[operation.results[0]] = std::get<Argument>(operation.operands[0]);
    } else if (operation.code == OpCode::kCombine && reads_only_known(operation)) {
      Tensors items;
      operation.for_each_value(
          [&](Value item) { items.push_back(std::get<Tensor>(known_[item])); });
      known_[operation.results[0]] = std::move(items);
    }
  }

  bool move_constant_right(Operation& operation) const {
    const bool commutes = operation.applies("add") || operation.applies("mul") ||
                          (faults::kFoldCommutesSubtraction.is_on() && operation.applies("sub"));
    if (!commutes || !is_known(operation.value_at(0))) return false;
    if (is_known(operation.value_at(1)) && !faults::kFoldSwapsConstantsForever.is_on())
      return false;
    std::swap(operation.operands[0], operation.operands[1]);
    return true;
  }

  bool has_scalar(const Operation& operation, int64_t number) const {
    const Argument& scalar = known_[operation.value_at(1)];
    const auto* integer = std::get_if<int64_t>(&scalar);
    const auto* real = std::get_if<double>(&scalar);
    return (integer != nullptr && *integer == number) || (real != nullptr && *real == number);
  }

  bool is_identity(const Operation& operation, Category category) const {
    // Among floats -0 + 0 is +0, and a complex infinity times 1 has a NaN part.
    if (operation.applies("add") || operation.applies("sub")) {
      const bool is_exact =
          category == Category::kInteger || faults::kFoldDropsFloatPlusZero.is_on();
      return is_exact && has_scalar(operation, 0);
    }
    if (operation.applies("mul") || operation.applies("div")) {
      return category != Category::kComplex && has_scalar(operation, 1);
    }
    return operation.applies("cast");
  }

  bool turn_into_clone(Operation& operation) const {
    const Meta& result = program_.meta_of(operation.results[0]);
    if (!result.is_static() || !is_identity(operation, category(result.dtype))) return false;
    const Value operand = operation.value_at(0);
    if (!program_.is_tensor(operand) || program_.meta_of(operand) != result) return false;
    operation.definition = &definition_of("clone");
    operation.operands.resize(1);
    return true;
  }

  bool drop_clone(const Operation& operation) {
    if (!operation.applies("clone")) return false;
    const Value source = operation.value_at(0);
    const Value copy = operation.results[0];
    if (aliases_.of(copy).is_written || program_.meta_of(source) != program_.meta_of(copy))
      return false;
    if (aliases_.of(copy).is_returned &&
        (is_known(source) || !faults::kFoldReturnsOperandOfNoOp.is_on()))
      return false;
    if (aliases_.of(source).is_written && !faults::kFoldDropsCloneOfWrittenTensor.is_on())
      return false;
    replacements_.add(copy, source);
    return true;
  }

  bool is_foldable(const Operation& operation) {
    const Definition& definition = *operation.definition;
    if (operation.writes() || (operation.is_random() && !faults::kFoldEvaluatesRandom.is_on()))
      return false;
    const bool needs_no_data = definition.reads_only_meta && !operation.is_random() &&
                               program_.meta_of(operation.value_at(0)).is_static();
    bool known = true;
    operation.for_each_value([&](Value value) {
      known &= is_known(value) || (needs_no_data && value == operation.value_at(0));
    });
    return known && std::ranges::all_of(operation.results, [&](Value result) {
             const Tensor& type = std::get<Tensor>(program_.types[result]);
             // A copy of a view would share nothing.
             return type.meta().is_static() && type.numel() <= kLargestConstant &&
                    !is_selected_rows(type) &&
                    !(definition.op->may_return_view && needs_storage(result));
           });
  }

  bool evaluate(const Operation& operation) {
    if (!is_foldable(operation)) return false;
    const Operator& op = *operation.definition->op;
    ArgumentList arguments = arguments_of(operation, known_);
    if (operation.definition->reads_only_meta) arguments[0] = program_.types[operation.value_at(0)];
    Tensors results;
    try {
      results = op.run(op.kernel_for(arguments), arguments);
    } catch (const Error&) {
      return false;  // The run raises it, after the writes that come before.
    }
    for (size_t i = 0; i < results.size(); ++i) {
      if (faults::kFoldComputesInFloat32.is_on() && op.is_elementwise &&
          results[i].dtype() == DType::kFloat64) {
        results[i] = copy_as(copy_as(results[i], DType::kFloat32), DType::kFloat64);
      }
      define(operation.results[i], results[i]);
    }
    return true;
  }

  void define(Value value, const Tensor& tensor) {
    if (!aliases_.of(value).is_written) known_[value] = tensor;
    if (!needs_storage(value) || faults::kFoldSharesResultBetweenCalls.is_on()) {
      program_.operations.push_back(
          {.code = OpCode::kConstant, .operands = {Argument(tensor)}, .results = {value}});
      return;
    }
    const Value constant = program_.operations.emplace_back(program_.constant(tensor)).results[0];
    program_.operations.push_back(
        {.definition = &definition_of("clone"), .operands = {constant}, .results = {value}});
  }

  Program& program_;
  Aliases aliases_;
  Replacements replacements_;
  std::vector<Argument> known_;  // By value; None if it is not.
  bool changed_ = false;
};

}  // namespace

bool fold_constants(Program& program) { return Folder(program).run(); }

}  // namespace tensorsift::engine::ir
