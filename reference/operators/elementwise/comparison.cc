// Elementwise operators that give truth values.
#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {
namespace {

Interval complex_equal(Z x, Z y) { return both(equal(x.real, y.real), equal(x.imag, y.imag)); }
Interval is_exactly(In x, Wide value) { return equal(x, Interval::exactly(value)); }
Interval is_infinite(In x) { return either(is_exactly(x, kInfinity), is_exactly(x, -kInfinity)); }
Interval is_finite(In x) { return is_false(either(is_nan(x), is_infinite(x))); }

}  // namespace

Rows comparison_operators() {
  constexpr Result kBool = Result::kBool;
  return {
      elementwise("eq", kOperands, kReals, kBool, equal, complex_equal),
      elementwise(
          "ne", kOperands, kReals, kBool, [](In x, In y) { return is_false(equal(x, y)); },
          [](Z x, Z y) { return is_false(complex_equal(x, y)); }),
      elementwise("lt", kOperands, kReals, kBool, less),
      elementwise("le", kOperands, kReals, kBool, less_or_equal),
      elementwise("gt", kOperands, kReals, kBool, [](In x, In y) { return less(y, x); }),
      elementwise("ge", kOperands, kReals, kBool, [](In x, In y) { return less_or_equal(y, x); }),
      elementwise("logical_and", kPeers, kReals, kBool,
                  [](In x, In y) { return both(is_nonzero(x), is_nonzero(y)); }),
      elementwise("logical_or", kPeers, kReals, kBool,
                  [](In x, In y) { return either(is_nonzero(x), is_nonzero(y)); }),
      elementwise("logical_xor", kPeers, kReals, kBool,
                  [](In x, In y) { return is_false(equal(is_nonzero(x), is_nonzero(y))); }),
      elementwise("logical_not", {kX}, kReals, kBool, [](In x) { return is_false(is_nonzero(x)); }),
      elementwise("isnan", {kX}, kReals, kBool, is_nan,
                  [](Z z) { return either(is_nan(z.real), is_nan(z.imag)); }),
      elementwise("isinf", {kX}, kReals, kBool, is_infinite),
      elementwise("isfinite", {kX}, kReals, kBool, is_finite,
                  [](Z z) { return both(is_finite(z.real), is_finite(z.imag)); }),
      elementwise("isposinf", {kX}, kReals, kBool, [](In x) { return is_exactly(x, kInfinity); }),
      elementwise("isneginf", {kX}, kReals, kBool, [](In x) { return is_exactly(x, -kInfinity); }),
      elementwise("signbit", {kX}, kReals, kBool,
                  [](In x) {
                    return truth(x.may_be_nan || !std::signbit(x.high),
                                 x.may_be_nan || std::signbit(x.low));
                  }),
  };
}

}  // namespace tensorsift
