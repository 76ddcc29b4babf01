#include "triage/minimize/unusual_values.h"

#include <cmath>

#include "triage/minimize/edits.h"
#include "triage/minimize/operand_edits.h"

namespace tensorsift {
namespace {

// Beyond these, float32 no longer holds every integer, or 1 + x is 1 in it.
constexpr Wide kHuge = 0x1p24L;
constexpr Wide kTiny = 0x1p-24L;

// `edit` gets each real number of the operands with its dtype, and gives what takes its place.
Case with_numbers(Case test_case, const std::function<Wide(Wide, DType)>& edit) {
  return with_operands(std::move(test_case), [&edit](const Value& value) {
    Array array = value.array->copy();
    array.requires_grad = value.array->requires_grad;
    for (Element& element : array.storage->elements) {
      element.real = Interval::exactly(edit(element.real.point(), array.dtype));
      if (is_complex(array.dtype))
        element.imag = Interval::exactly(edit(element.imag.point(), array.dtype));
    }
    return Value::of(std::move(array));
  });
}

}  // namespace

std::optional<UnusualValue> unusual_kind_of(Wide number, DType dtype) {
  if (dtype == DType::kBool) return std::nullopt;
  if (std::isnan(number)) return UnusualValue::kNaN;
  if (std::isinf(number)) return UnusualValue::kInfinity;
  if (number == 0) return std::signbit(number) ? UnusualValue::kNegativeZero : UnusualValue::kZero;
  const Wide size = std::abs(number);
  if (size > kHuge || size >= info(component_of(dtype)).highest) return UnusualValue::kHuge;
  if (size <= kTiny) return UnusualValue::kTiny;
  return number < 0 ? std::optional(UnusualValue::kNegative) : std::nullopt;
}

std::set<UnusualValue> unusual_values_in(const Case& test_case) {
  std::set<UnusualValue> kinds;
  with_numbers(test_case, [&kinds](Wide number, DType dtype) {
    if (const auto kind = unusual_kind_of(number, dtype)) kinds.insert(*kind);
    return number;
  });
  return kinds;
}

Case without_values(Case test_case, UnusualValue kind) {
  return with_numbers(std::move(test_case), [kind](Wide number, DType dtype) -> Wide {
    if (unusual_kind_of(number, dtype) != kind) return number;
    if (kind == UnusualValue::kNegative) return -number;
    if (kind == UnusualValue::kNegativeZero && is_complex(dtype)) return 0;
    // The sign may be all that the bug needs.
    return (is_integral(dtype) ? 3 : 0.75L) * (number < 0 ? -1 : 1);
  });
}

Case without_extreme_values(Case test_case) {
  for (const UnusualValue kind : unusual_values_in(test_case)) {
    if (is_extreme(kind)) test_case = without_values(std::move(test_case), kind);
  }
  return test_case;
}

std::optional<Case> with_rounded_scalars(Case test_case) {
  bool has_changed = false;
  const auto rounded = [&has_changed](const Value& value) {
    if (!value.is(Container::kPythonScalar)) return value;
    Element element = (*value.array)[0];
    const Wide number = element.real.point();
    const Wide near = round_to(number, DType::kFloat32);
    if (near == number || !std::isfinite(number) ||
        std::abs(near) > info(component_of(value.array->dtype)).highest)
      return value;
    has_changed = true;
    element.real = Interval::exactly(near);
    return Value::of(filled(*value.array, element));
  };
  edit_arguments(test_case, rounded);
  walk_code(test_case, [&rounded](Node& node) { node.value = rounded(node.value); });
  return has_changed ? std::optional(std::move(test_case)) : std::nullopt;
}

bool has_particular_values(const Case& test_case) {
  bool found = false;
  with_numbers(test_case, [&found](Wide number, DType dtype) {
    found |= number != 1 && number != 2 && (number != 0 || !is_complex(dtype));
    return number;
  });
  return found;
}

Case with_generic_values(Case test_case, DTypeSet dtypes, size_t start) {
  constexpr std::array<Wide, 7> kSteps = {3, 1, 4, 7, 5, 2, 6};
  size_t next = start;
  return with_numbers(std::move(test_case), [&](Wide number, DType dtype) -> Wide {
    if (!dtypes.contains(dtype)) return number;
    const Wide step = kSteps[next++ % kSteps.size()];
    return dtype == DType::kBool ? step > 2 : is_integral(dtype) ? step : step / 8;
  });
}

Case with_close_values(Case test_case, int sign) {
  const auto width = [](DType dtype) { return std::pair(category_of(dtype), info(dtype).highest); };
  DType widest = DType::kBool;
  for (const OperandType& type : operand_types(test_case))
    widest = std::ranges::max(widest, type.second, {}, width);
  return with_numbers(std::move(test_case), [=](Wide, DType dtype) -> Wide {
    // Both parts of a complex number get this one.
    if (!is_float(widest)) return 1;
    return dtype == widest ? sign * info(dtype).smallest_normal : 0;
  });
}

}  // namespace tensorsift
