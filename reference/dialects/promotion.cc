#include "reference/dialects/promotion.h"

#include <algorithm>

#include "reference/language/errors.h"

namespace tensorsift {
namespace {

using Mixed = Promotion::Mixed;
using MaybeDType = std::optional<DType>;

DType complex_over(DType component) {
  return component == DType::kFloat64 ? DType::kComplex128 : DType::kComplex64;
}

// The narrowest float type that NumPy takes to hold an integer type.
DType float_holding(DType integer) {
  const int bytes = info(integer).bytes;
  return bytes == 1 ? DType::kFloat16 : bytes == 2 ? DType::kFloat32 : DType::kFloat64;
}

DType promote_pair(DType a, DType b, Mixed mixed) {
  if (a == b) return a;
  if (a > b) std::swap(a, b);
  require_modelled(mixed != Mixed::kNone && (mixed != Mixed::kFloatsOnly || !is_integral(a)),
                   "operands of these two dtypes");
  if (a == DType::kBool) return b;
  if (is_integral(b)) return a == DType::kUInt8 && b == DType::kInt8 ? DType::kInt16 : b;
  if (is_integral(a))
    return mixed == Mixed::kHoldBoth ? promote_pair(float_holding(a), b, mixed) : b;
  if (is_complex(b)) return complex_over(std::max(component_of(a), component_of(b)));
  return is_half(b) ? DType::kFloat32 : b;
}

MaybeDType with_weaker(MaybeDType strong, MaybeDType weak, const Promotion& rules) {
  if (!strong || !weak) return strong ? strong : weak;
  // By Paddle's guide a real and a complex operand follow the rules for two tensors.
  if (rules.mixed == Mixed::kFloatsOnly && !is_integral(std::min(*strong, *weak)) &&
      is_complex(*strong) != is_complex(*weak))
    return promote_pair(*strong, *weak, rules.mixed);
  if (category_of(*weak) <= category_of(*strong)) return strong;
  require_modelled(rules.scalars_raise_category, "a scalar of a higher category");
  if (!is_float(*strong)) return weak;
  require_modelled(!is_half(*strong) || rules.float16_has_complex, "a 16-bit complex dtype");
  return complex_over(*strong);
}

}  // namespace

DType promote(std::span<const Array* const> operands, const Promotion& rules) {
  MaybeDType strong;
  MaybeDType zero_dim;
  MaybeDType scalar;
  for (const Array* operand : operands) {
    if (operand->container == Container::kPythonScalar ||
        (operand->container == Container::kNumpyScalar && rules.weak_numpy_scalars)) {
      const std::array<DType, 4> by_category = {DType::kBool, DType::kInt64, rules.default_float,
                                                complex_over(rules.default_float)};
      scalar = std::max(scalar.value_or(DType::kBool),
                        by_category[static_cast<int>(category_of(operand->dtype))]);
      continue;
    }
    MaybeDType& group = rules.weak_zero_dim && operand->rank() == 0 ? zero_dim : strong;
    group = promote_pair(group.value_or(operand->dtype), operand->dtype, rules.mixed);
  }
  const MaybeDType result = with_weaker(strong, with_weaker(zero_dim, scalar, rules), rules);
  require_modelled(result.has_value(), "an operator without operands");
  return *result;
}

}  // namespace tensorsift
