// The typed SSA form. Each value is defined once, and each operation already has its kernel.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "engine/ops/operator.h"

namespace tensorsift::engine::ir {

enum class Value : size_t {};

// A value, a list of values, or an attribute.
using Operand = std::variant<Value, std::vector<Value>, Argument>;

struct Operation {
  const Operator* op;
  const Kernel* kernel;
  std::vector<Operand> operands;  // One for each parameter.
  // The result of an in-place operation is the same tensor as its first operand, under a new name.
  std::vector<Value> results;
};

struct Program {
  std::vector<Meta> types;  // By value.
  std::vector<Value> inputs;
  std::vector<std::pair<Value, Tensor>> constants;
  std::vector<Operation> operations;
  std::vector<Value> outputs;

  Value add_value(Meta type);
  const Meta& type_of(Value value) const { return types.at(static_cast<size_t>(value)); }
};

// Throws unless every value is defined once, before its uses, with the type its operator infers.
void verify(const Program& program);

// Checks the feeds, and every result, against the declared types.
Tensors run(const Program& program, std::span<const Tensor> feeds);

std::string to_string(const Program& program);

}  // namespace tensorsift::engine::ir
