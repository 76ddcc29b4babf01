// The legacy program: operations on named variables, which may be overwritten. Declared types are
// not enforced, and kernels are chosen as it runs.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/ops/operator.h"

namespace tensorsift::engine::legacy {

struct Variable {
  std::string name;
  Meta meta;  // As first written.
};

struct Operation {
  std::string type;
  // Both are keyed by parameter name; a scalar operand is an attribute.
  std::map<std::string, std::vector<std::string>, std::less<>> inputs;
  std::map<std::string, Argument, std::less<>> attributes;
  // An operation is in place if it names one of its inputs here.
  std::vector<std::string> outputs;
};

struct Program {
  std::vector<Variable> feeds;
  std::map<std::string, Tensor> constants;  // Tensors that the recorded code captured.
  std::vector<Variable> temporaries;
  std::vector<Operation> operations;
  std::vector<std::string> fetches;
};

// The legacy name of an operator, which its in-place variant shares.
std::string_view type_of(const Operator& op);
const Operator& operator_of(const Operation& operation);

// Positional, bound arguments, with `tensor_named` supplying the variables.
std::vector<Argument> arguments_of(const Operation& operation, const Operator& op,
                                   const std::function<Tensor(const std::string&)>& tensor_named);

Tensors run(const Program& program, std::span<const Tensor> feeds);

std::string to_string(const Program& program);

}  // namespace tensorsift::engine::legacy
