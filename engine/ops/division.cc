// Whole quotients, remainders and common divisors.
#include <bit>
#include <cmath>

#include "engine/faults/kernels.h"
#include "engine/ops/elementwise.h"

namespace tensorsift::engine {
namespace {

template <Real T>
struct Division {
  T quotient;
  T remainder;
};

Division<int64_t> truncated_division(int64_t a, int64_t b) {
  if (b == 0) fail(ErrorKind::kZeroDivision, "integer division by zero");
  // The lowest int64 would trap.
  if (!faults::kLowestByMinusOneTraps.is_on() && b == -1) return {negate(a), 0};
  return {a / b, a % b};
}

template <Float T>
Division<T> truncated_division(T a, T b) {
  return {std::trunc(a / b), std::fmod(a, b)};
}

Division<int64_t> floor_division(int64_t a, int64_t b) {
  const auto [quotient, remainder] = truncated_division(a, b);
  if (remainder == 0 || (remainder < 0) == (b < 0)) return {quotient, remainder};
  return {faults::kIntegerFloorDivideTruncates.is_on() ? quotient : quotient - 1, remainder + b};
}

// Python's algorithm. fmod is exact, whereas floor(a / b) is off by one if the quotient rounds up.
template <Float T>
Division<T> floor_division(T a, T b) {
  T remainder = std::fmod(a, b);
  if (b == 0) return {a / b, remainder};
  T quotient = (a - remainder) / b;
  if (remainder == 0) {
    remainder = std::copysign(T{}, b);
  } else if ((remainder < 0) != (b < 0)) {
    remainder += b;
    quotient -= 1;
  }
  if (faults::kFloorDivideRoundsFirst.is_on()) return {std::floor(a / b), remainder};
  if (quotient == 0) return {std::copysign(T{}, a / b), remainder};
  const T whole = std::floor(quotient);
  return {quotient - whole > T(0.5) ? whole + 1 : whole, remainder};
}

// Wraps for the lowest int64, whose magnitude only an unsigned word holds.
int64_t magnitude(int64_t x) { return x < 0 ? negate(x) : x; }

// Stein's algorithm, which does not divide.
template <typename Word>
int64_t binary_gcd(Word a, Word b) {
  if (a == 0 || b == 0) return a | b;
  const int common_twos = std::countr_zero<uint64_t>(a | b);
  a >>= std::countr_zero<uint64_t>(a);
  while (b != 0) {
    b >>= std::countr_zero<uint64_t>(b);
    if (a > b) std::swap(a, b);
    b = minus(b, a);
  }
  return a << common_twos;
}

constexpr auto kGcd = []<Integer T>(T a, T b) {
  return faults::kGcdOfLowestHangs.is_on() ? binary_gcd<int64_t>(magnitude(a), magnitude(b))
                                           : binary_gcd<uint64_t>(magnitude(a), magnitude(b));
};

constexpr auto kLcm = []<Integer T>(T a, T b) {
  const uint64_t divisor = kGcd(a, b);
  return divisor == 0 ? 0 : times<T>(static_cast<uint64_t>(magnitude(a)) / divisor, magnitude(b));
};

bool may_divide_by_zero(Arguments arguments) {
  const DType dtype = common_dtype(arguments);
  if (category(dtype) > Category::kInteger) return false;
  return is_tensor(arguments[1]) || load<int64_t>(promoted(arguments[1], dtype, {}))[0] == 0;
}

}  // namespace

void add_division(Table& table) {
  const ElementwiseRows<2> rows = binary_rows(table);
  const ElementRule rule{.domain = kRealNumbers, .fails_on_data = may_divide_by_zero};
  rows.add("floor_divide", rule, []<Real T>(T a, T b) { return floor_division(a, b).quotient; });
  rows.add("remainder", rule, []<Real T>(T a, T b) { return floor_division(a, b).remainder; });
  rows.add("trunc_divide", rule,
           []<Real T>(T a, T b) { return truncated_division(a, b).quotient; });
  rows.add("fmod", rule, []<Real T>(T a, T b) { return truncated_division(a, b).remainder; });

  constexpr Domain kIntegers{Category::kInteger, Category::kInteger};
  rows.add("gcd", {kIntegers}, kGcd);
  rows.add("lcm", {kIntegers}, kLcm);
}

}  // namespace tensorsift::engine
