// Elementwise operators of one tensor. They call libm rather than Eigen's vector functions, which
// clamp their inputs and lose accuracy on subnormal and huge ones.
#include <cmath>

#include "engine/ops/arithmetic.h"
#include "engine/ops/family.h"

namespace tensorsift::engine {
namespace {

// Integers are computed as floats only if the result is one.
DType compute_dtype(DType input, DType result) {
  return category(result) > category(input) ? result : input;
}

template <typename Function>
Tensors map_elements(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const auto typed = []<typename T>(const Tensor& input, const Meta& result, T) {
    using Value = std::invoke_result_t<Function, T>;
    using Stored = std::conditional_t<std::is_same_v<Value, bool>, int64_t, Value>;
    const std::vector<T> values = load<T>(input);
    std::vector<Stored> mapped(values.size());
    for (size_t i = 0; i < values.size(); ++i) mapped[i] = Function{}(values[i]);
    return make_tensor(result, mapped);
  };
  return dispatch(compute_dtype(x.dtype(), results[0].dtype), [&]<typename T>(T zero)
                    requires std::is_invocable_v<Function, T>
                  { return typed(x, results[0], zero); });
}

Operator unary_row(std::string_view name, Domain domain, DTypeRule rule,
                   Tensors (*kernel)(Arguments, const Metas&)) {
  return {.name = std::string(name),
          .parameters = {{"x", kTensor}},
          .infer = [domain, rule](Arguments arguments) -> Metas {
            const Tensor& x = tensor_at(arguments, 0);
            domain.check(x.dtype());
            return {{rule(x.dtype()), x.shape()}};
          },
          .kernel = {kernel},
          .infers_unknown_extents = true};
}

template <typename Function>
Operator unary(std::string_view name, Domain domain, DTypeRule rule, Function) {
  return unary_row(name, domain, rule, map_elements<Function>);
}

// A real function that is evaluated one type wider.
template <typename Function>
Operator transcendental(std::string_view name, Function) {
  return unary(name, kOrdered, at_least_float,
               []<Float T>(T x) { return static_cast<T>(Function{}(wider(x))); });
}

template <typename Function>
Operator rounding(std::string_view name, Function) {
  return unary(name, kRealNumbers, same_dtype, []<Real T>(T x) {
    if constexpr (Float<T>) x = Function{}(x);
    return x;
  });
}

DType bool_to_int64(DType dtype) { return dtype == DType::kBool ? DType::kInt64 : dtype; }

constexpr auto kAbs = []<typename T>(T x) {
  if constexpr (Integer<T>) {
    return x < 0 ? negate(x) : x;
  } else {
    return std::abs(x);
  }
};

constexpr auto kRealPart = []<typename T>(T x) {
  if constexpr (Complex<T>) {
    return x.real();
  } else {
    return x;
  }
};

constexpr auto kConjugate = []<typename T>(T x) {
  if constexpr (Complex<T>) x = std::conj(x);
  return x;
};

constexpr auto kIsZero = []<typename T>(T x) { return x == T{}; };

Tensors bitwise_not(Arguments arguments, const Metas& results) {
  constexpr auto kInvert = [](Integer auto x) { return ~x; };
  return results[0].dtype == DType::kBool ? map_elements<decltype(kIsZero)>(arguments, results)
                                          : map_elements<decltype(kInvert)>(arguments, results);
}

}  // namespace

void add_unary(Table& table) {
  const Operator with_in_place[] = {
      unary("neg", kNumbers, same_dtype, [](auto x) { return negate(x); }),
      unary("abs", kNumbers, component_dtype, kAbs),
      unary("sign", kOrdered, same_dtype, []<Real T>(T x) { return T((x > 0) - (x < 0)); }),
      unary("square", kAnyDType, bool_to_int64, [](auto x) { return times(x, x); }),
      unary("reciprocal", kAnyDType, at_least_float,
            []<Inexact T>(T x) { return divide(T(1), x); }),
      unary("sqrt", kOrdered, at_least_float, [](Float auto x) { return std::sqrt(x); }),
      unary("exp", kAnyDType, at_least_float, []<Inexact T>(T x) { return T(std::exp(wider(x))); }),
      unary("relu", kRealNumbers, same_dtype, []<Real T>(T x) { return x < 0 ? T{} : x; }),
      transcendental("rsqrt", [](auto x) { return 1 / std::sqrt(x); }),
      transcendental("expm1", [](auto x) { return std::expm1(x); }),
      transcendental("log", [](auto x) { return std::log(x); }),
      transcendental("log1p", [](auto x) { return std::log1p(x); }),
      transcendental("sin", [](auto x) { return std::sin(x); }),
      transcendental("cos", [](auto x) { return std::cos(x); }),
      transcendental("tanh", [](auto x) { return std::tanh(x); }),
      transcendental("sigmoid", [](auto x) { return 1 / (1 + std::exp(-x)); }),
      transcendental("erf", [](auto x) { return std::erf(x); }),
      rounding("floor", [](auto x) { return std::floor(x); }),
      rounding("ceil", [](auto x) { return std::ceil(x); }),
      rounding("round", [](auto x) { return std::nearbyint(x); }),
      rounding("trunc", [](auto x) { return std::trunc(x); }),
      unary("logical_not", kAnyDType, always_bool, kIsZero),
      unary_row("bitwise_not", kIntegral, same_dtype, bitwise_not),
  };
  for (const Operator& op : with_in_place) add_with_in_place(table, op);

  constexpr Domain kComplexOnly{Category::kComplex, Category::kComplex};
  table.insert(
      table.end(),
      {unary("isnan", kAnyDType, always_bool,
             [](auto x) { return std::isnan(std::real(x)) || std::isnan(std::imag(x)); }),
       unary("isinf", kAnyDType, always_bool,
             [](auto x) { return std::isinf(std::real(x)) || std::isinf(std::imag(x)); }),
       unary("real", kAnyDType, component_dtype, kRealPart),
       unary("imag", kComplexOnly, component_dtype, [](Complex auto x) { return x.imag(); }),
       unary("conj", kAnyDType, same_dtype, kConjugate),
       unary("clone", kAnyDType, same_dtype, [](auto x) { return x; })});
}

}  // namespace tensorsift::engine
