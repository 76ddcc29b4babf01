// An operator is one `Operator` row, in the file of its family, plus its kernel.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/argument.h"
#include "engine/core/error.h"

namespace tensorsift::engine {

using Arguments = std::span<const Argument>;
using Metas = std::vector<Meta>;
using Tensors = std::vector<Tensor>;

enum class ParameterKind {
  kTensor,
  kOperand,  // A tensor or a scalar.
  kScalar,
  kBool,
  kInt,
  kInts,  // A single integer is taken as a list of one.
  kDType,
  kTensors,
  kIndex,
};

struct Parameter {
  std::string_view name;
  ParameterKind kind;
  // A default of None also lets the caller pass None.
  std::optional<Argument> default_value;
};

struct Kernel {
  // Receives bound arguments and what `infer` made of them.
  using Function = std::function<Tensors(Arguments, const Metas&)>;

  Function function;
  std::string_view name;  // Only where it is not the operator's.
};

// What an operator does to its first argument, which it then returns.
enum class Mutation { kNone, kData, kLayout };

struct Operator {
  std::string name;
  std::vector<Parameter> parameters;
  // Checks all that needs no data, and describes the results. Every stage calls it.
  std::function<Metas(Arguments)> infer;
  Kernel kernel;
  // Overrides `kernel` according to attributes, or returns null.
  const Kernel* (*choose_kernel)(Arguments) = nullptr;
  // Whether the kernel could still refuse these arguments, for the values they hold.
  bool (*fails_on_data)(Arguments) = nullptr;
  Mutation mutation = Mutation::kNone;
  bool infers_unknown_extents = false;
  size_t result_count = 1;

  // Checks the arguments' types and fills in defaults.
  std::vector<Argument> bind(Arguments arguments) const;
  const Kernel& kernel_for(Arguments bound) const;
  Tensors run(const Kernel& chosen, Arguments bound) const;
  // `infer` for placeholders. What unknown extents leave undecided is raw, and is checked by `run`.
  Metas infer_static(Arguments bound) const;
};

std::span<const Operator> operators();
const Operator* try_find_operator(std::string_view name);
const Operator& find_operator(std::string_view name);

// Whether every tensor's dtype and extents are known.
bool all_static(Arguments arguments);

}  // namespace tensorsift::engine
