// Comparisons, tests of single elements, and operators on truth values and bits.
#include <cmath>

#include "engine/ops/elementwise.h"

namespace tensorsift::engine {
namespace {

constexpr auto kIsTrue = []<typename T>(T x) { return x != T{}; };
constexpr auto kIsNan = [](auto x) { return std::isnan(std::real(x)) || std::isnan(std::imag(x)); };
constexpr auto kIsInf = [](auto x) { return std::isinf(std::real(x)) || std::isinf(std::imag(x)); };

class BitwiseNot {
 public:
  explicit BitwiseNot(DType dtype) : bits_(dtype == DType::kBool ? 1 : -1) {}

  int64_t operator()(Integer auto x) const { return x ^ bits_; }

 private:
  int64_t bits_;
};

// A count that is negative or too large shifts every bit out.
constexpr auto kLeftShift = []<Integer T>(T x, T count) {
  return count < 0 || count > 63 ? 0 : x << count;
};
constexpr auto kRightShift = []<Integer T>(T x, T count) {
  return x >> (count < 0 || count > 63 ? 63 : count);
};

void add_tests(const ElementwiseRows<1>& rows) {
  ElementRule test{.domain = kAnyDType, .result = always_bool, .has_in_place = false};
  rows.add("isnan", test, kIsNan);
  rows.add("isinf", test, kIsInf);
  rows.add("isfinite", test, [](auto x) { return !kIsNan(x) && !kIsInf(x); });
  test.domain = kOrdered;
  rows.add("isposinf", test, [](Real auto x) { return std::isinf(x) && x > 0; });
  rows.add("isneginf", test, [](Real auto x) { return std::isinf(x) && x < 0; });
  rows.add("signbit", test, [](Real auto x) { return std::signbit(x); });
}

}  // namespace

void add_logic(Table& table) {
  const ElementRule any{kAnyDType, always_bool};
  const ElementRule ordered{kOrdered, always_bool};
  const ElementwiseRows<1> unary = unary_rows(table);
  add_tests(unary);
  unary.add("logical_not", any, [](auto x) { return !kIsTrue(x); });
  unary.add("bitwise_not", {kIntegral}, BitwiseNot(DType::kInt64));

  const ElementwiseRows<2> rows = binary_rows(table);
  rows.add("eq", any, [](auto a, auto b) { return a == b; });
  rows.add("ne", any, [](auto a, auto b) { return a != b; });
  rows.add("lt", ordered, []<Real T>(T a, T b) { return a < b; });
  rows.add("le", ordered, []<Real T>(T a, T b) { return a <= b; });
  rows.add("gt", ordered, []<Real T>(T a, T b) { return a > b; });
  rows.add("ge", ordered, []<Real T>(T a, T b) { return a >= b; });
  rows.add("logical_and", any, [](auto a, auto b) { return kIsTrue(a) && kIsTrue(b); });
  rows.add("logical_or", any, [](auto a, auto b) { return kIsTrue(a) || kIsTrue(b); });
  rows.add("logical_xor", any, [](auto a, auto b) { return kIsTrue(a) != kIsTrue(b); });

  rows.add("bitwise_and", {kIntegral}, []<Integer T>(T a, T b) { return a & b; });
  rows.add("bitwise_or", {kIntegral}, []<Integer T>(T a, T b) { return a | b; });
  rows.add("bitwise_xor", {kIntegral}, []<Integer T>(T a, T b) { return a ^ b; });
  constexpr Domain kIntegers{Category::kInteger, Category::kInteger};
  rows.add("left_shift", {kIntegers}, kLeftShift);
  rows.add("right_shift", {kIntegers}, kRightShift);
}

}  // namespace tensorsift::engine
