// Elementwise arithmetic on several operands.
#include <cmath>

#include "engine/faults/kernels.h"
#include "engine/ops/eigen.h"
#include "engine/ops/elementwise.h"

namespace tensorsift::engine {
namespace {

// These update whole buffers, through Eigen's packets.
constexpr auto kAdd = [](auto& a, auto& b) { as_array(a) += as_array(b); };
constexpr auto kSubtract = [](auto& a, auto& b) { as_array(a) -= as_array(b); };

constexpr auto kMultiply = []<typename T>(std::vector<T>& a, std::vector<T>& b) {
  if constexpr (Complex<T>) {
    for (size_t i = 0; i < a.size(); ++i) a[i] = times(a[i], b[i]);
  } else {
    as_array(a) *= as_array(b);
  }
};

constexpr auto kDivide = []<Inexact T>(std::vector<T>& a, std::vector<T>& b) {
  if constexpr (Complex<T>) {
    for (size_t i = 0; i < a.size(); ++i) a[i] = divide(a[i], b[i]);
  } else {
    as_array(a) /= as_array(b);
  }
};

template <typename Update>
constexpr Loops buffer_loops(Update) {
  return make_loops([]<typename T>(T) -> Loop<T> {
    if constexpr (std::is_invocable_v<Update, std::vector<T>&, std::vector<T>&>) {
      return [](std::vector<T>* operands, DType) { Update{}(operands[0], operands[1]); };
    } else {
      return nullptr;
    }
  });
}

void check_exponent(int64_t exponent) {
  if (exponent < 0) fail(ErrorKind::kValue, "integers to negative powers are not allowed");
}

constexpr auto kPower = []<typename T>(T base, T exponent) {
  if constexpr (Integer<T>) {
    check_exponent(exponent);
    T result = 1;
    for (; exponent != 0; exponent >>= 1, base = times(base, base)) {
      if ((exponent & 1) != 0) result = times(result, base);
    }
    return result;
  } else {
    if constexpr (Float<T>) {
      // glibc's powl(-inf, -2^63) is inf, so an even power is taken of the magnitude.
      if (std::fmod(exponent, T(2)) == 0) base = std::abs(base);
    }
    return exponent == T{} ? T(1) : static_cast<T>(std::pow(wider(base), wider(exponent)));
  }
};

constexpr auto kFmax = []<Real T>(T a, T b) {
  if (Integer<T> && faults::kIntegerFmaxRounds.is_on()) return T(std::llrint(std::fmaxf(a, b)));
  return is_nan(a) ? b : is_nan(b) ? a : maximum(a, b);
};

constexpr auto kFmin = []<Real T>(T a, T b) {
  return is_nan(a) ? b : is_nan(b) ? a : minimum(a, b);
};

constexpr auto kXLogY = []<Float T>(T x, T y) {
  return x == 0 && !is_nan(y) ? T{} : x * std::log(y);
};

// From the nearer end, so that weights of 0 and 1 give the ends exactly.
constexpr auto kLerp = []<Float T>(T start, T end, T weight) {
  const T span = end - start;
  return std::abs(weight) < T(0.5) ? start + weight * span : end - span * (1 - weight);
};

constexpr auto kAddProduct = []<Real T>(T x, T y, T z, T value) {
  return plus(x, times(times(value, y), z));
};
constexpr auto kAddQuotient = []<Float T>(T x, T y, T z, T value) { return x + value * y / z; };

bool is_integral(Arguments arguments) {
  return category(common_dtype(arguments)) <= Category::kInteger;
}

DType difference_dtype(Arguments arguments) {
  // Even one bool operand is refused.
  for (const size_t i : {0, 1}) kNumbers.check(common_dtype(arguments.subspan(i, 1)));
  return common_dtype(arguments);
}

DType power_dtype(Arguments arguments) {
  // A scalar is checked before it wraps into an unsigned dtype, and even if the base is empty.
  const auto* exponent = std::get_if<int64_t>(&arguments[1]);
  if (exponent != nullptr && is_integral(arguments)) check_exponent(*exponent);
  return common_dtype(arguments);
}

}  // namespace

void add_binary(Table& table) {
  const ElementwiseRows<2> rows = binary_rows(table);
  const auto add_vectorized = [&](std::string_view name, const ElementRule& rule, auto update) {
    add_elementwise(table, name, rows.parameters, rule, buffer_loops(update));
  };
  add_vectorized("add", {kAnyDType}, kAdd);
  add_vectorized("sub", {.domain = kNumbers, .operand_dtype = difference_dtype}, kSubtract);
  add_vectorized("mul", {.domain = kAnyDType, .keeps_scalar_wide = true}, kMultiply);
  add_vectorized("div", {.domain = kAnyDType, .result = at_least_float, .keeps_scalar_wide = true},
                 kDivide);
  rows.add("pow", {.domain = kNumbers, .operand_dtype = power_dtype, .fails_on_data = is_integral},
           kPower);

  rows.add("maximum", {kOrdered}, []<Real T>(T a, T b) { return maximum(a, b); });
  rows.add("minimum", {kOrdered}, []<Real T>(T a, T b) { return minimum(a, b); });
  rows.add("fmax", {kOrdered}, kFmax);
  rows.add("fmin", {kOrdered}, kFmin);
  rows.add("heaviside", {kOrdered}, []<Real T>(T x, T y) { return x == 0 ? y : T(x > 0); });

  const ElementRule to_float{kOrdered, at_least_float};
  rows.add("copysign", to_float, []<Float T>(T a, T b) { return std::copysign(a, b); });
  rows.add("atan2", to_float, widened([](auto a, auto b) { return std::atan2(a, b); }));
  rows.add("xlogy", to_float, widened(kXLogY));
  rows.add("ldexp", to_float, widened([](auto a, auto b) { return a * std::exp2(b); }));
  rows.add("hypot", {kFloats}, widened([](auto a, auto b) { return std::hypot(a, b); }));
  rows.add("logaddexp", {kFloats}, widened([](auto a, auto b) { return log_add_exp(a, b); }));

  const Parameter x{"x", kTensor};
  const Parameter y{"y", kTensor};
  ElementwiseRows<3>{table, {x, y, {"weight", kOperand}}}.add("lerp", {kFloats}, kLerp);
  const ElementwiseRows<4> scaled{table, {x, y, {"z", kTensor}, {"value", kScalar, int64_t{1}}}};
  ElementRule rule{
      .domain = kRealNumbers, .operand_dtype = common_tensor_dtype, .keeps_scalar_wide = true};
  scaled.add("addcmul", rule, kAddProduct);
  rule.domain = kFloats;
  scaled.add("addcdiv", rule, kAddQuotient);
}

}  // namespace tensorsift::engine
