#include "engine/ops/family.h"

#include <algorithm>

#include "engine/faults/kernels.h"
#include "engine/faults/promotion.h"

namespace tensorsift::engine {
namespace {

bool is_float_tensor(const Argument& operand) {
  const auto* tensor = std::get_if<Tensor>(&operand);
  return tensor != nullptr && category(tensor->dtype()) == Category::kFloat;
}

std::optional<DType> combine(std::optional<DType> greater, std::optional<DType> lesser) {
  if (!greater) return lesser;
  if (!lesser || category(*lesser) <= category(*greater)) return greater;
  // A float keeps its precision when it only gains an imaginary part.
  if (category(*greater) == Category::kFloat) return promote(*greater, DType::kComplex64);
  return lesser;
}

Operator in_place_variant(const Operator& op) {
  Operator variant = op;
  variant.name += '_';
  variant.parameters[0].kind = kTensor;
  variant.mutation = Mutation::kData;
  variant.infers_unknown_extents = false;
  variant.infer = [infer = op.infer](Arguments arguments) -> Metas {
    const Meta& target = tensor_at(arguments, 0).meta();
    Meta result = infer(arguments)[0];
    if (faults::kInPlaceSkipsCastCheck.is_on()) result.dtype = target.dtype;
    check_storable(result, target);
    return {target};
  };
  variant.kernel.function = in_place_kernel(op, op.kernel.function);
  return variant;
}

}  // namespace

Kernel::Function in_place_kernel(const Operator& op, Kernel::Function compute) {
  return [infer = op.infer, compute = std::move(compute)](Arguments arguments, const Metas&) {
    const Tensor& target = tensor_at(arguments, 0);
    check_writable(target);
    assign(target, compute(arguments, infer(arguments))[0]);
    return Tensors{target};
  };
}

void add_with_in_place(Table& table, Operator op) {
  table.push_back(in_place_variant(op));
  table.push_back(std::move(op));
}

void Domain::check(DType dtype) const {
  if (category(dtype) < lowest || category(dtype) > highest) fail_unsupported(dtype);
}

void fail_unsupported(DType dtype) {
  fail(ErrorKind::kNotImplemented, "not implemented for " + std::string(dtype_name(dtype)));
}

DType same_dtype(DType dtype) { return dtype; }
DType always_bool(DType) { return DType::kBool; }
DType always_int64(DType) { return DType::kInt64; }
DType at_least_float(DType dtype) {
  return category(dtype) < Category::kFloat ? DType::kFloat32 : dtype;
}
DType widen_integers(DType dtype) {
  return category(dtype) < Category::kFloat ? DType::kInt64 : dtype;
}

DType common_dtype(Arguments operands) {
  if (faults::kFloatsKeepLeftDType.is_on() && operands.size() == 2 &&
      std::ranges::all_of(operands, is_float_tensor)) {
    return tensor_at(operands, 0).dtype();
  }
  std::optional<DType> dimensioned, zero_dim, scalar;
  const auto include = [](std::optional<DType>& group, DType dtype) {
    group = group ? promote(*group, dtype) : dtype;
  };
  for (const Argument& operand : operands) {
    if (const auto* tensor = std::get_if<Tensor>(&operand)) {
      include(tensor->rank() > 0 ? dimensioned : zero_dim, tensor->dtype());
    } else if (!is_none(operand)) {
      include(scalar, default_dtype(scalar_category(operand)));
    }
  }
  if (faults::kZeroDimNeverPromotes.is_on() && dimensioned) zero_dim.reset();
  return *combine(dimensioned, combine(zero_dim, scalar));
}

Shape common_shape(Arguments operands) {
  Shape shape;
  for (const Argument& operand : operands) {
    const auto* tensor = std::get_if<Tensor>(&operand);
    if (tensor != nullptr && tensor->shape() != shape) shape = broadcast(shape, tensor->shape());
  }
  return shape;
}

Tensor promoted(const Argument& operand, DType dtype, const Shape& shape) {
  const Tensor tensor = as_tensor(operand);
  return (tensor.dtype() == dtype ? tensor : copy_as(tensor, dtype)).broadcast_to(shape);
}

void check_writable(const Tensor& target) {
  if (target.overlaps_itself()) {
    fail(ErrorKind::kRuntime, "several elements of the written tensor share one address");
  }
}

void check_storable(const Meta& result, const Meta& target) {
  if (category(result.dtype) > category(target.dtype) || result.shape != target.shape) {
    fail(ErrorKind::kRuntime,
         "a result of " + to_string(result) + " cannot be stored in " + to_string(target));
  }
}

void check_same_dtype(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype()) fail(ErrorKind::kRuntime, "operands must have the same dtype");
}

void check_index_dtype(const Tensor& index) {
  if (index.dtype() != DType::kInt32 && index.dtype() != DType::kInt64) {
    fail(ErrorKind::kRuntime, "the index must be int32 or int64");
  }
}

void check_mask_dtype(const Tensor& mask) {
  if (mask.dtype() != DType::kBool) fail(ErrorKind::kRuntime, "the mask must be bool");
}

int64_t checked_position(int64_t position, int64_t extent) {
  if (position < 0 || position >= extent) {
    fail(ErrorKind::kIndex, "index " + std::to_string(position) + " is out of range for extent " +
                                std::to_string(extent));
  }
  return position;
}

}  // namespace tensorsift::engine
