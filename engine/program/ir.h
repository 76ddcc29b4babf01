// The typed SSA form. Each value is defined once, by an input or an operation.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "engine/program/kernel_registry.h"
#include "engine/program/legacy.h"

namespace tensorsift::engine::ir {

enum Value : uint32_t {};
using Values = absl::InlinedVector<Value, 4>;

// A value, or an attribute.
using Operand = std::variant<Value, Argument>;

enum class OpCode {
  kApply,     // An operator, with an operand for each parameter.
  kConstant,  // Its one attribute: a scalar, an integer array, or a tensor that is only read.
  kCombine,   // A list of its operands.
  kToDense,   // The dense form of SelectedRows.
  kFused,     // Its body, block by block. Its operands are all that the body reads from outside.
};

struct Operation {
  OpCode code = OpCode::kApply;
  const Definition* definition = nullptr;  // Of `kApply`.
  std::vector<Operand> operands;
  // The result of an in-place operation is the same tensor as its first operand, under a new name.
  Values results;
  std::vector<Operation> body;

  // Set by lowering.
  KernelChoice choice;
  Values released;  // What it is the last to read.

  Value value_at(size_t position) const { return std::get<Value>(operands[position]); }
  bool applies(std::string_view name) const {
    return definition != nullptr && definition->is(name);
  }
  bool writes() const {
    return definition != nullptr && definition->op->mutation != Mutation::kNone;
  }
  bool is_random() const { return definition != nullptr && definition->op->is_random; }

  template <typename Visit>
  void for_each_value(const Visit& visit) const {
    for (const Operand& operand : operands) {
      if (const auto* value = std::get_if<Value>(&operand)) visit(*value);
    }
  }
};

struct Program {
  // By value, what stands in for it in infer-meta: a placeholder, a list of them, or for a mutable
  // attribute the scalar or integer array itself.
  std::vector<Argument> types;
  std::vector<legacy::Variable> feeds;  // The first values.
  std::vector<std::pair<Value, Tensor>> captured;
  std::vector<Operation> operations;
  std::vector<Value> outputs;

  Value add_value(Argument type);
  Operation constant(Argument value);
  bool is_tensor(Value value) const { return std::holds_alternative<Tensor>(types[value]); }
  const Meta& meta_of(Value value) const { return std::get<Tensor>(types[value]).meta(); }
};

// The operation's arguments, given what each value holds: the program's types, or real data.
ArgumentList arguments_of(const Operation& operation, const std::vector<Argument>& values);

// The infer-meta function of an operator.
Metas infer_meta(const Definition& definition, Arguments types);

// By value, the position of the last operation that reads it; past the end for an output.
inline constexpr int64_t kNeverRead = -1;
std::vector<int64_t> last_reads(const Program& program);

// Throws unless every value is defined once, before its uses, with a type that admits the inferred
// one, and every operation has the operands that its definition lists.
void verify(const Program& program);

std::string name_of(Value value);
std::string type_text(const Argument& type);
std::string to_string(const Program& program);

}  // namespace tensorsift::engine::ir
