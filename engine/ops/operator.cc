#include "engine/ops/operator.h"

#include <algorithm>

#include "engine/core/name_map.h"
#include "engine/ops/family.h"

namespace tensorsift::engine {
namespace {

template <typename... Alternatives>
bool holds(const Argument& argument) {
  return (std::holds_alternative<Alternatives>(argument) || ...);
}

bool accepts(const Parameter& parameter, const Argument& argument) {
  if (holds<None>(argument))
    return parameter.default_value && holds<None>(*parameter.default_value);
  for (const Tensor& tensor : tensors_in(argument)) {
    if (tensor.state() == nullptr) return false;
  }
  if (parameter.is_mutable &&
      (holds<Tensor>(argument) || (parameter.kind == kInts && holds<Tensors>(argument)))) {
    return true;
  }
  switch (parameter.kind) {
      // clang-format off
    case kTensor: return holds<Tensor>(argument);
    case kOperand: return holds<Tensor, bool, int64_t, double, std::complex<double>>(argument);
    case kScalar: return holds<bool, int64_t, double, std::complex<double>>(argument);
    case kBool: return holds<bool>(argument);
    case kInt: return holds<int64_t>(argument);
    case kInts: return holds<Ints>(argument);
    case kDType: return holds<DType>(argument);
    case kTensors: return holds<Tensors>(argument);
    case kIndex: return holds<Index>(argument);
    case kString: return holds<std::string>(argument);
      // clang-format on
  }
  return false;
}

template <typename Predicate>
bool any_tensor(Arguments arguments, Predicate predicate) {
  return std::ranges::any_of(arguments, [&](const Argument& argument) {
    return std::ranges::any_of(tensors_in(argument), predicate, &Tensor::meta);
  });
}

bool is_given_as_tensor(const Parameter& parameter, const Argument& argument) {
  return parameter.is_mutable && holds<Tensor, Tensors>(argument);
}

Argument read_integers(const Parameter& parameter, const Argument& argument) {
  const bool is_vector = parameter.kind == kInts && holds<Tensor>(argument);
  Ints integers;
  for (const Tensor& tensor : tensors_in(argument)) {
    if ((tensor.dtype() != DType::kInt32 && tensor.dtype() != DType::kInt64) || tensor.rank() > 1 ||
        (!is_vector && tensor.numel() != 1)) {
      fail(ErrorKind::kType,
           std::string(parameter.name) + " cannot be read from " + to_string(tensor.meta()));
    }
    for (const int64_t integer : load<int64_t>(tensor)) integers.push_back(integer);
  }
  return parameter.kind == kInts ? Argument(integers) : Argument(integers[0]);
}

[[noreturn]] void fail_in(const Operator& op, ErrorKind kind, const std::string& message) {
  fail(kind, op.name + ": " + message);
}

}  // namespace

ArgumentList Operator::bind(Arguments arguments) const {
  ArgumentList bound(arguments.begin(), arguments.end());
  bind_in_place(bound);
  return bound;
}

void Operator::bind_in_place(ArgumentList& arguments) const {
  if (arguments.size() > parameters.size()) fail_in(*this, ErrorKind::kType, "too many arguments");
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    if (i == arguments.size()) {
      if (!parameter.default_value) {
        fail_in(*this, ErrorKind::kType, "missing argument " + std::string(parameter.name));
      }
      arguments.push_back(*parameter.default_value);
    }
    Argument& argument = arguments[i];
    if (parameter.kind == kInts && holds<int64_t>(argument)) {
      argument = Ints{std::get<int64_t>(argument)};
    }
    if (!accepts(parameter, argument)) {
      fail_in(*this, ErrorKind::kType, "wrong type for argument " + std::string(parameter.name));
    }
  }
}

const Kernel& Operator::kernel_for(Arguments bound) const {
  const Kernel* chosen = choose_kernel != nullptr ? choose_kernel(bound) : nullptr;
  return chosen != nullptr ? *chosen : kernel;
}

bool Operator::has_tensor_attribute(Arguments bound) const {
  for (size_t i = 0; i < bound.size(); ++i) {
    if (is_given_as_tensor(parameters[i], bound[i])) return true;
  }
  return false;
}

Tensors Operator::run(const Kernel& chosen, Arguments bound) const {
  const auto run_on = [&](Arguments arguments) {
    const Metas results = infer(arguments);
    const KernelScope scope(chosen.backend);
    return chosen.function(arguments, results);
  };
  try {
    if (!has_tensor_attribute(bound)) return run_on(bound);
    ArgumentList read(bound.begin(), bound.end());
    for (size_t i = 0; i < read.size(); ++i) {
      if (is_given_as_tensor(parameters[i], read[i]))
        read[i] = read_integers(parameters[i], read[i]);
    }
    return run_on(read);
  } catch (const Error& error) {
    fail_in(*this, error.kind(), error.what());
  }
}

Metas Operator::infer_static(Arguments bound) const {
  const bool known = all_static(bound);
  if (!has_tensor_attribute(bound) &&
      (known || (infers_unknown_extents && !any_tensor(bound, &Meta::raw)))) {
    try {
      return infer(bound);
    } catch (const Error& error) {
      // With real extents another check might fail first, so the error is left to the run.
      if (known) fail_in(*this, error.kind(), error.what());
    }
  }
  if (mutation == Mutation::kData) return {std::get<Tensor>(bound[0]).meta()};
  return Metas(result_count, Meta{.raw = true});
}

const Operator* try_find_operator(std::string_view name) {
  static const auto by_name = [] {
    NameMap<const Operator*> index;
    for (const Operator& op : operators()) index.emplace(op.name, &op);
    return index;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

const Operator& find_operator(std::string_view name) {
  const Operator* op = try_find_operator(name);
  if (op == nullptr) fail(ErrorKind::kAttribute, "no operator named '" + std::string(name) + "'");
  return *op;
}

bool all_static(Arguments arguments) {
  return !any_tensor(arguments, [](const Meta& meta) { return !meta.is_static(); });
}

}  // namespace tensorsift::engine
