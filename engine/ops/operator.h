// An operator is one `Operator` row, in the file of its family, plus its kernel.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/argument.h"
#include "engine/core/backend.h"
#include "engine/core/error.h"

namespace tensorsift::engine {

using Arguments = std::span<const Argument>;
using Metas = absl::InlinedVector<Meta, 1>;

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
  kString,
};

struct Parameter {
  std::string_view name;
  ParameterKind kind;
  // A default of None also lets the caller pass None.
  std::optional<Argument> default_value;
  // An integer, or a list of them, that the caller may give as an int32 or int64 tensor (or a list
  // of one-element tensors). `infer` and the kernel see the numbers; `choose_kernel` may not look.
  bool is_mutable = false;
};

struct Kernel {
  // Receives bound arguments and what `infer` made of them.
  using Function = std::function<Tensors(Arguments, const Metas&)>;

  Function function;
  std::string_view name;  // Only where it is not the operator's.
  bool cpu_only = false;  // No other backend may stand in for it.
  Backend backend = Backend::kCpu;
};

// What an elementwise operator converts its operands to before it computes.
struct OperandDTypes {
  DType tensors;
  DType scalars;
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
  // The kernel draws from a generator, so passes neither fold, merge, drop nor move it.
  bool is_random = false;
  // Each element of the one result depends only on the same element of each broadcast tensor, and
  // not on shapes, so the kernel may be given any part of them as vectors. Passes fuse these.
  bool is_elementwise = false;
  // A result may share storage with a tensor argument. Passes take all others for fresh.
  bool may_return_view = false;
  // Of an elementwise operator, given its result's dtype. Unset if all operands take that.
  std::function<OperandDTypes(Arguments, DType)> operand_dtypes;

  // Checks the arguments' types and fills in defaults.
  ArgumentList bind(Arguments arguments) const;
  void bind_in_place(ArgumentList& arguments) const;
  const Kernel& kernel_for(Arguments bound) const;
  // Whether a mutable attribute is given as a tensor, which leaves the results raw until the run.
  bool has_tensor_attribute(Arguments bound) const;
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
