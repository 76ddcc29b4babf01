// Turns a function of single elements into an operator that promotes and broadcasts its operands.
#pragma once

#include <array>
#include <tuple>
#include <utility>

#include "engine/ops/arithmetic.h"
#include "engine/ops/family.h"

namespace tensorsift::engine {

// The dtype of the first operand, and the common one of all but the trailing scalars.
DType first_dtype(Arguments operands);
DType common_tensor_dtype(Arguments operands);

struct ElementRule {
  Domain domain;
  DTypeRule result = same_dtype;
  // Also makes the checks that are the operator's own.
  DType (*operand_dtype)(Arguments) = common_dtype;
  // PyTorch scales a 16-bit tensor by a scalar at float32 precision, without narrowing it first.
  bool keeps_scalar_wide = false;
  bool has_in_place = true;
  bool (*fails_on_data)(Arguments) = nullptr;
};

// Gets buffers of one length, and leaves the results in the first. Truth values are 0 and 1.
template <typename T>
using Loop = void (*)(std::vector<T>* operands, DType dtype);
using Loops = std::tuple<Loop<int64_t>, Loop<float>, Loop<double>, Loop<std::complex<float>>,
                         Loop<std::complex<double>>>;

// `loop_for` gets a zero of each compute type, and gives null for those that it has no loop for.
template <typename LoopFor>
constexpr Loops make_loops(LoopFor loop_for) {
  return {loop_for(int64_t{}), loop_for(float{}), loop_for(double{}),
          loop_for(std::complex<float>{}), loop_for(std::complex<double>{})};
}

void add_elementwise(Table& table, std::string_view name, std::span<const Parameter> parameters,
                     const ElementRule& rule, const Loops& loops);

// A function that must know the dtype, and not only its compute type, is constructed from it.
template <typename Function>
Function function_for(DType dtype) {
  if constexpr (std::is_constructible_v<Function, DType>) {
    return Function(dtype);
  } else {
    return Function{};
  }
}

template <typename Function, typename T, size_t... kPlace>
void map_elements(std::vector<T>* operands, DType dtype) {
  const auto function = function_for<Function>(dtype);
  T* const data[] = {operands[kPlace].data()...};
  for (size_t i = 0, size = operands[0].size(); i < size; ++i) {
    data[0][i] = static_cast<T>(function(data[kPlace][i]...));
  }
}

// The constraints of `Function` say which compute types it has loops for.
template <typename Function, size_t... kPlace>
constexpr Loops loops_of(std::index_sequence<kPlace...>) {
  return make_loops([]<typename T>(T) -> Loop<T> {
    if constexpr (std::is_invocable_v<Function, decltype(static_cast<void>(kPlace), T{})...>) {
      return map_elements<Function, T, kPlace...>;
    } else {
      return nullptr;
    }
  });
}

// Adds operators that have the same parameters.
template <size_t kArity>
struct ElementwiseRows {
  template <typename Function>
  void add(std::string_view name, const ElementRule& rule, const Function&) const {
    static constexpr Loops kLoops = loops_of<Function>(std::make_index_sequence<kArity>{});
    add_elementwise(table, name, parameters, rule, kLoops);
  }

  Table& table;
  std::array<Parameter, kArity> parameters;
};

inline ElementwiseRows<1> unary_rows(Table& table) { return {table, {{{"x", kTensor}}}}; }
inline ElementwiseRows<2> binary_rows(Table& table) {
  return {table, {{{"x", kOperand}, {"y", kOperand}}}};
}

// Evaluates a real function one type wider, and rounds once.
template <typename Function>
struct Widened {
  template <Float T, typename... Others>
  T operator()(T x, Others... others) const {
    return static_cast<T>(Function{}(wider(x), wider(others)...));
  }
};

template <typename Function>
constexpr Widened<Function> widened(Function) {
  return {};
}

}  // namespace tensorsift::engine
