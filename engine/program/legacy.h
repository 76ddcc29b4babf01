// The legacy program: operations on named variables, which may be overwritten. Only the feeds are
// held to their declarations, and kernels are chosen from the actual data as it runs.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/program/definition.h"

namespace tensorsift::engine::legacy {

// A RAW variable's dtype, and perhaps its rank, is decided at run time.
enum class Kind { kDense, kSelectedRows, kRaw };

// As first written.
struct Variable {
  std::string name;
  Meta meta;
  Kind kind = Kind::kDense;
};

struct Slot {
  std::string name;
  std::vector<std::string> variables;
};

struct Attribute {
  std::string name;
  Argument value;
};

// Its names are the legacy ones of a `Definition`.
struct Operation {
  std::string type;
  std::vector<Slot> inputs;
  std::vector<Attribute> attributes;
  // The variable of each output slot. Naming the first input here makes the operation in place.
  std::vector<std::string> outputs;

  const Slot* slot(std::string_view name) const;
  // The parameter's default if there is no such attribute.
  Argument attribute(std::string_view name, const Parameter& parameter) const;
};

struct Program {
  std::vector<Variable> feeds;
  std::map<std::string, Tensor> constants;  // Tensors that the recorded code captured.
  std::set<std::string> literals;           // The constants that nothing else can reach or change.
  std::vector<Variable> temporaries;
  std::vector<Operation> operations;
  std::vector<std::string> fetches;
};

const Definition& definition_of(const Operation& operation);
inline const Operator& operator_of(const Operation& operation) {
  return *definition_of(operation).op;
}

// Positional, bound arguments, with `tensor_named` supplying the variables.
std::vector<Argument> arguments_of(const Operation& operation, const Operator& op,
                                   const std::function<Tensor(const std::string&)>& tensor_named);

// Throws, naming the variable, unless each has a tensor with data that fits its declaration.
void check_feeds(std::span<const Variable> declared, std::span<const Tensor> feeds);

Tensors run(const Program& program, std::span<const Tensor> feeds, Backend backend = Backend::kCpu);

std::string to_string(const Program& program);

}  // namespace tensorsift::engine::legacy
