// The legacy program: operations on named variables, which may be overwritten. Only the feeds are
// held to their declarations, and kernels are chosen from the actual data as it runs.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/core/name_map.h"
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

using VariableNames = absl::InlinedVector<std::string, 1>;

struct Slot {
  std::string_view name;
  VariableNames variables;
};

struct Attribute {
  std::string_view name;
  Argument value;
};

// Its names are the legacy ones of a `Definition`.
struct Operation {
  std::string_view type;
  absl::InlinedVector<Slot, 2> inputs;
  std::vector<Attribute> attributes;
  // The variable of each output slot. Naming the first input here makes the operation in place.
  VariableNames outputs;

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

// What the variables of a program hold as it runs.
class Scope {
 public:
  // `inputs` are the feeds, perhaps followed by tensors to stand for the constants.
  Scope(const Program& program, std::span<const Tensor> inputs);

  Tensor& read(std::string_view name);
  void write(const Operation& operation, const Tensors& results);

 private:
  NameMap<Tensor> variables_;
};

const Definition& definition_of(const Operation& operation);

// Positional, bound arguments, with `tensor_named` supplying the variables.
ArgumentList arguments_of(const Operation& operation, const Operator& op,
                          const std::function<Tensor(const std::string&)>& tensor_named);

// Throws, naming the variable, unless each has a tensor with data that fits its declaration.
void check_feeds(std::span<const Variable> declared, std::span<const Tensor> feeds);

Tensors run(const Program& program, std::span<const Tensor> feeds, Backend backend = Backend::kCpu);

std::string to_string(const Program& program);

}  // namespace tensorsift::engine::legacy
