// The kinds of number that a bug may need, and cases with ordinary ones in their place.
#pragma once

#include <set>

#include "base/enum_names.h"
#include "reference/language/case.h"

namespace tensorsift {

enum class UnusualValue : uint8_t {
  kNaN,
  kInfinity,
  kNegativeZero,
  kHuge,
  kTiny,
  kZero,
  kNegative
};

constexpr auto enum_names(UnusualValue) {
  return std::array{"NaN", "infinity", "-0.0", "huge", "tiny", "zero", "negative"};
}

// Few programs meet these.
inline bool is_extreme(UnusualValue kind) { return kind < UnusualValue::kZero; }

std::optional<UnusualValue> unusual_kind_of(Wide number, DType dtype);
std::set<UnusualValue> unusual_values_in(const Case& test_case);
// Puts an ordinary number in the place of each operand's element of this kind.
Case without_values(Case test_case, UnusualValue kind);
Case without_extreme_values(Case test_case);

// Rounds each Python number, settings too, to what float32 holds. Nothing if none changes.
std::optional<Case> with_rounded_scalars(Case test_case);

// Whether any element of an operand is other than 1 or 2.
bool has_particular_values(const Case& test_case);
// Fills the operands whose dtype is among `dtypes` with small exact numbers, in most domains.
// Each `start` gives them another order.
Case with_generic_values(Case test_case, DTypeSet dtypes, size_t start = 0);
// Operands that only the widest of their dtypes tells apart, so that a comparison shows which dtype
// it is made in. Those of that dtype lie on the side of the others that `sign` gives.
Case with_close_values(Case test_case, int sign);

}  // namespace tensorsift
