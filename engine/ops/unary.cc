// Elementwise functions of one tensor. They call libm rather than Eigen's vector functions, which
// clamp their inputs and lose accuracy on subnormal and huge ones.
#include <cmath>
#include <limits>
#include <numbers>

#include "engine/faults/kernels.h"
#include "engine/ops/elementwise.h"

namespace tensorsift::engine {
namespace {

DType bool_to_int64(DType dtype) { return dtype == DType::kBool ? DType::kInt64 : dtype; }

constexpr auto kNegate = []<typename T>(T x) {
  return faults::kNegSubtractsFromZero.is_on() ? minus(T{}, x) : negate(x);
};

constexpr auto kAbs = []<typename T>(T x) {
  if constexpr (Integer<T>) {
    return x < 0 ? negate(x) : x;
  } else {
    return std::abs(x);
  }
};

constexpr auto kConjugate = []<typename T>(T x) {
  if constexpr (Complex<T>) x = std::conj(x);
  return x;
};

constexpr auto kSinc = []<Float T>(T x) {
  const T angle = std::numbers::pi_v<T> * x;
  return x == 0 ? T(1) : std::sin(angle) / angle;
};

// Integers are whole already.
template <typename Function>
constexpr auto rounding(Function) {
  return []<Real T>(T x) {
    if constexpr (Float<T>) x = Function{}(x);
    return x;
  };
}

class NanToNum {
 public:
  explicit NanToNum(DType dtype) : dtype_(dtype) {}

  template <Real T>
  T operator()(T x) const {
    if constexpr (Float<T>) {
      const T greatest = dtype_ == DType::kFloat16    ? T(0x1.ffcp15)
                         : dtype_ == DType::kBFloat16 ? T(0x1.fep127)
                                                      : std::numeric_limits<T>::max();
      if (std::isinf(x)) return std::copysign(greatest, x);
    }
    return is_nan(x) ? T{} : x;
  }

 private:
  DType dtype_;
};

void add_real_functions(const ElementwiseRows<1>& rows) {
  const auto add = [&](std::string_view name, auto function) {
    rows.add(name, {kOrdered, at_least_float}, widened(function));
  };
  add("rsqrt", [](auto x) { return 1 / std::sqrt(x); });
  add("cbrt", [](auto x) { return std::cbrt(x); });
  add("exp2", [](auto x) { return std::exp2(x); });
  add("expm1", [](auto x) { return std::expm1(x); });
  add("log", [](auto x) { return std::log(x); });
  add("log2", [](auto x) { return std::log2(x); });
  add("log10", [](auto x) { return std::log10(x); });
  add("log1p", [](auto x) { return std::log1p(x); });
  add("sin", [](auto x) { return std::sin(x); });
  add("cos", [](auto x) { return std::cos(x); });
  add("tan", [](auto x) { return std::tan(x); });
  add("asin", [](auto x) { return std::asin(x); });
  add("acos", [](auto x) { return std::acos(x); });
  add("atan", [](auto x) { return std::atan(x); });
  add("sinh", [](auto x) { return std::sinh(x); });
  add("cosh", [](auto x) { return std::cosh(x); });
  add("tanh", [](auto x) { return std::tanh(x); });
  add("asinh", [](auto x) { return std::asinh(x); });
  add("acosh", [](auto x) { return std::acosh(x); });
  add("atanh", [](auto x) { return std::atanh(x); });
  add("erf", [](auto x) { return std::erf(x); });
  add("erfc", [](auto x) { return std::erfc(x); });
  add("sigmoid", [](auto x) { return 1 / (1 + std::exp(-x)); });
  add("logit", [](auto x) { return std::log(x / (1 - x)); });
  add("sinc", kSinc);
  add("deg2rad", []<Float T>(T x) { return x * (std::numbers::pi_v<T> / 180); });
  add("rad2deg", []<Float T>(T x) { return x * (180 / std::numbers::pi_v<T>); });
}

}  // namespace

void add_unary(Table& table) {
  const ElementwiseRows<1> rows = unary_rows(table);
  rows.add("neg", {kNumbers}, kNegate);
  rows.add("abs", {kNumbers, component_dtype}, kAbs);
  rows.add("sign", {kOrdered}, []<Real T>(T x) { return (x > 0) - (x < 0); });
  rows.add("square", {kAnyDType, bool_to_int64}, [](auto x) { return times(x, x); });
  rows.add("reciprocal", {kAnyDType, at_least_float},
           []<Inexact T>(T x) { return divide(T(1), x); });
  rows.add("sqrt", {kOrdered, at_least_float}, [](Float auto x) { return std::sqrt(x); });
  rows.add("exp", {kAnyDType, at_least_float}, [](Inexact auto x) { return std::exp(wider(x)); });
  add_real_functions(rows);

  rows.add("floor", {kRealNumbers}, rounding([](auto x) { return std::floor(x); }));
  rows.add("ceil", {kRealNumbers}, rounding([](auto x) { return std::ceil(x); }));
  rows.add("round", {kRealNumbers}, rounding([](auto x) { return std::nearbyint(x); }));
  rows.add("trunc", {kRealNumbers}, rounding([](auto x) { return std::trunc(x); }));
  rows.add("frac", {kFloats}, [](Float auto x) { return x - std::trunc(x); });
  rows.add("nan_to_num", {kOrdered}, NanToNum(DType::kFloat32));

  // Storing a complex number in a real tensor drops its imaginary part.
  ElementRule part{.domain = kAnyDType, .result = component_dtype, .has_in_place = false};
  rows.add("real", part, [](auto x) { return x; });
  part.domain.lowest = Category::kComplex;
  rows.add("imag", part, [](Complex auto x) { return x.imag(); });
  rows.add("conj", {.domain = kAnyDType, .has_in_place = false}, kConjugate);
}

}  // namespace tensorsift::engine
