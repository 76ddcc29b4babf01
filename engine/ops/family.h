// What the operator families share: argument access, dtype rules and in-place variants.
#pragma once

#include <vector>

#include "engine/core/elements.h"
#include "engine/ops/operator.h"

namespace tensorsift::engine {

using enum ParameterKind;
using Table = std::vector<Operator>;

void add_unary(Table& table);
void add_activations(Table& table);
void add_binary(Table& table);
void add_division(Table& table);
void add_logic(Table& table);
void add_selection(Table& table);
void add_reductions(Table& table);
void add_along_dim(Table& table);
void add_sorting(Table& table);
void add_matmul(Table& table);
void add_windows(Table& table);
void add_losses(Table& table);
void add_views(Table& table);
void add_indexing(Table& table);
void add_gather_scatter(Table& table);
void add_movement(Table& table);
void add_filling(Table& table);
void add_unique(Table& table);
void add_paddle_rows(Table& table);
void add_gradient_operators(Table& table);  // Last, as it reads the others.

// Adds `op`, and `op_`, which writes the result into its first argument.
void add_with_in_place(Table& table, Operator op);
// The kernel of `op_`, from one of `op`.
Kernel::Function in_place_kernel(const Operator& op, Kernel::Function compute);

inline const Tensor& tensor_at(Arguments arguments, size_t i) {
  return std::get<Tensor>(arguments[i]);
}
inline int64_t int_at(Arguments arguments, size_t i) { return std::get<int64_t>(arguments[i]); }
inline bool bool_at(Arguments arguments, size_t i) { return std::get<bool>(arguments[i]); }
inline const Ints& ints_at(Arguments arguments, size_t i) { return std::get<Ints>(arguments[i]); }
inline const std::string& string_at(Arguments arguments, size_t i) {
  return std::get<std::string>(arguments[i]);
}
inline bool is_none(const Argument& argument) { return std::holds_alternative<None>(argument); }
inline bool is_tensor(const Argument& argument) { return std::holds_alternative<Tensor>(argument); }

// The categories that an operator supports.
struct Domain {
  Category lowest;
  Category highest;

  void check(DType dtype) const;
};

inline constexpr Domain kAnyDType{Category::kBool, Category::kComplex};
inline constexpr Domain kOrdered{Category::kBool, Category::kFloat};
inline constexpr Domain kIntegral{Category::kBool, Category::kInteger};
inline constexpr Domain kNumbers{Category::kInteger, Category::kComplex};
inline constexpr Domain kRealNumbers{Category::kInteger, Category::kFloat};
inline constexpr Domain kFloats{Category::kFloat, Category::kFloat};
inline constexpr Domain kFloatsAndComplex{Category::kFloat, Category::kComplex};

[[noreturn]] void fail_unsupported(DType dtype);

// How a result's dtype follows from that of the operands.
using DTypeRule = DType (*)(DType);
DType same_dtype(DType dtype);
DType always_bool(DType dtype);
DType always_int64(DType dtype);
DType at_least_float(DType dtype);
DType widen_integers(DType dtype);

// Scalars count for less than 0-d tensors, and those for less than other tensors: the lesser
// changes the dtype only if its category is higher. None is skipped.
DType common_dtype(Arguments operands);
Shape common_shape(Arguments operands);

// `operand` converted to `dtype` first, as promotion requires, then broadcast to `shape`.
Tensor promoted(const Argument& operand, DType dtype, const Shape& shape);

void check_writable(const Tensor& target);
// A result may be written to a tensor of its shape and of its category or a higher one.
void check_storable(const Meta& result, const Meta& target);
void check_same_dtype(const Tensor& a, const Tensor& b);
void check_index_dtype(const Tensor& index);
void check_mask_dtype(const Tensor& mask);
// Returns `position`, which must be in [0, extent).
int64_t checked_position(int64_t position, int64_t extent);

// For `Operator::fails_on_data`.
inline bool always(Arguments) { return true; }

// Calls `kernel` with a zero of the compute type, which its constraints may rule out.
template <typename TypedKernel>
Tensors dispatch(DType dtype, const TypedKernel& kernel) {
  return with_compute_type(dtype, [&]<typename T>(T zero) -> Tensors {
    if constexpr (std::is_invocable_v<TypedKernel, T>) {
      return {kernel(zero)};
    } else {
      fail_unsupported(dtype);
    }
  });
}

}  // namespace tensorsift::engine
