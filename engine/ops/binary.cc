// Elementwise operators of two operands, either of which may be a scalar.
#include <cmath>

#include "engine/ops/eigen.h"
#include "engine/ops/family.h"

namespace tensorsift::engine {
namespace {

template <Real T>
struct Division {
  T quotient;
  T remainder;
};

Division<int64_t> floor_division(int64_t a, int64_t b) {
  if (b == 0) fail(ErrorKind::kZeroDivision, "integer division by zero");
  if (b == -1) return {negate(a), 0};  // The least int64 would trap.
  const int64_t remainder = a % b;
  if (remainder != 0 && (remainder < 0) != (b < 0)) return {a / b - 1, remainder + b};
  return {a / b, remainder};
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
  if (quotient == 0) return {std::copysign(T{}, a / b), remainder};
  const T whole = std::floor(quotient);
  return {quotient - whole > T(0.5) ? whole + 1 : whole, remainder};
}

void check_exponent(int64_t exponent) {
  if (exponent < 0) fail(ErrorKind::kValue, "integers to negative powers are not allowed");
}

template <typename T>
T power(T base, T exponent) {
  if constexpr (Integer<T>) {
    check_exponent(exponent);
    T result = 1;
    for (; exponent != 0; exponent >>= 1, base = times(base, base)) {
      if ((exponent & 1) != 0) result = times(result, base);
    }
    return result;
  } else {
    return exponent == T{} ? T(1) : static_cast<T>(std::pow(wider(base), wider(exponent)));
  }
}

// Turns a function of two elements into one that updates the first of two buffers.
template <typename Function>
struct Pairwise {
  template <typename T>
    requires std::is_invocable_v<Function, T, T>
  void operator()(std::vector<T>& a, std::vector<T>& b) const {
    for (size_t i = 0; i < a.size(); ++i) a[i] = static_cast<T>(Function{}(a[i], b[i]));
  }
};

template <typename Function>
Pairwise<Function> pairwise(Function) {
  return {};
}

struct Rule {
  Domain domain;
  DTypeRule result = same_dtype;
  // PyTorch scales a 16-bit tensor by a scalar at float32 precision, without narrowing it first.
  bool keeps_scalar_wide = false;
  void (*check)(Arguments) = nullptr;
  bool (*fails_on_data)(Arguments) = nullptr;
};

struct Operands {
  Tensor x, y;
};

Operands promote_operands(const Rule& rule, Arguments arguments, const Meta& result) {
  const DType dtype = result.dtype == DType::kBool ? common_dtype(arguments) : result.dtype;
  const auto convert = [&](const Argument& operand) {
    const bool wide =
        rule.keeps_scalar_wide && !is_tensor(operand) && category(dtype) == Category::kFloat;
    return promoted(operand, wide ? promote(dtype, DType::kFloat32) : dtype, result.shape);
  };
  return {convert(arguments[0]), convert(arguments[1])};
}

template <typename Update>
Tensors combine(const Operands& operands, const Meta& result) {
  return dispatch(operands.x.dtype(), [&]<typename T>(T)
                    requires std::is_invocable_v<Update, std::vector<T>&, std::vector<T>&>
                  {
                    std::vector<T> a = load<T>(operands.x);
                    std::vector<T> b = load<T>(operands.y);
                    Update{}(a, b);
                    return make_tensor(result, a);
                  });
}

Operator binary_row(std::string_view name, Rule rule,
                    Tensors (*kernel)(const Operands&, const Meta&)) {
  return {.name = std::string(name),
          .parameters = {{"x", kOperand}, {"y", kOperand}},
          .infer = [rule](Arguments arguments) -> Metas {
            const DType dtype = common_dtype(arguments);
            rule.domain.check(dtype);
            if (rule.check != nullptr) rule.check(arguments);
            return {{rule.result(dtype), common_shape(arguments)}};
          },
          .kernel = {[rule, kernel](Arguments arguments, const Metas& results) {
            return kernel(promote_operands(rule, arguments, results[0]), results[0]);
          }},
          .fails_on_data = rule.fails_on_data,
          .infers_unknown_extents = true};
}

template <typename Update>
Operator binary(std::string_view name, Rule rule, Update) {
  return binary_row(name, rule, combine<Update>);
}

template <typename Function>
Operator predicate(std::string_view name, Domain domain, Function function) {
  return binary(name, {domain, always_bool}, pairwise(function));
}

bool is_integral(Arguments arguments) {
  return category(common_dtype(arguments)) <= Category::kInteger;
}

bool may_divide_by_zero(Arguments arguments) {
  if (!is_integral(arguments)) return false;
  return is_tensor(arguments[1]) ||
         load<int64_t>(promoted(arguments[1], common_dtype(arguments), {}))[0] == 0;
}

void refuse_bool_operands(Arguments arguments) {
  for (size_t i = 0; i < arguments.size(); ++i)
    kNumbers.check(common_dtype(arguments.subspan(i, 1)));
}

// A scalar is checked before it wraps into an unsigned dtype, and even if the base is empty.
void check_scalar_exponent(Arguments arguments) {
  const auto* exponent = std::get_if<int64_t>(&arguments[1]);
  if (exponent != nullptr && is_integral(arguments)) check_exponent(*exponent);
}

constexpr auto kMultiply = []<typename T>(std::vector<T>& a, std::vector<T>& b) {
  if constexpr (Complex<T>) {
    pairwise([](T x, T y) { return times(x, y); })(a, b);
  } else {
    as_array(a) *= as_array(b);
  }
};

constexpr auto kDivide = []<Inexact T>(std::vector<T>& a, std::vector<T>& b) {
  if constexpr (Complex<T>) {
    pairwise([](T x, T y) { return divide(x, y); })(a, b);
  } else {
    as_array(a) /= as_array(b);
  }
};

}  // namespace

void add_binary(Table& table) {
  const Rule floored{.domain = kRealNumbers, .fails_on_data = may_divide_by_zero};
  const Operator with_in_place[] = {
      binary("add", {kAnyDType}, [](auto& a, auto& b) { as_array(a) += as_array(b); }),
      binary("sub", {.domain = kNumbers, .check = refuse_bool_operands},
             [](auto& a, auto& b) { as_array(a) -= as_array(b); }),
      binary("mul", {.domain = kAnyDType, .keeps_scalar_wide = true}, kMultiply),
      binary("div", {.domain = kAnyDType, .result = at_least_float, .keeps_scalar_wide = true},
             kDivide),
      binary("floor_divide", floored,
             pairwise([]<Real T>(T a, T b) { return floor_division(a, b).quotient; })),
      binary("remainder", floored,
             pairwise([]<Real T>(T a, T b) { return floor_division(a, b).remainder; })),
      binary("pow",
             {.domain = kNumbers, .check = check_scalar_exponent, .fails_on_data = is_integral},
             pairwise([](auto a, auto b) { return power(a, b); })),
      binary("maximum", {kOrdered}, pairwise([]<Real T>(T a, T b) { return maximum(a, b); })),
      binary("minimum", {kOrdered}, pairwise([]<Real T>(T a, T b) { return minimum(a, b); })),
      binary("atan2", {kOrdered, at_least_float},
             pairwise([]<Float T>(T a, T b) { return std::atan2(wider(a), wider(b)); })),
      binary("bitwise_and", {kIntegral}, pairwise([]<Integer T>(T a, T b) { return a & b; })),
      binary("bitwise_or", {kIntegral}, pairwise([]<Integer T>(T a, T b) { return a | b; })),
      binary("bitwise_xor", {kIntegral}, pairwise([]<Integer T>(T a, T b) { return a ^ b; })),
  };
  for (const Operator& op : with_in_place) add_with_in_place(table, op);

  table.insert(table.end(), {predicate("eq", kAnyDType, [](auto a, auto b) { return a == b; }),
                             predicate("ne", kAnyDType, [](auto a, auto b) { return a != b; }),
                             predicate("lt", kOrdered, []<Real T>(T a, T b) { return a < b; }),
                             predicate("le", kOrdered, []<Real T>(T a, T b) { return a <= b; }),
                             predicate("gt", kOrdered, []<Real T>(T a, T b) { return a > b; }),
                             predicate("ge", kOrdered, []<Real T>(T a, T b) { return a >= b; }),
                             predicate("logical_and", kAnyDType,
                                       []<typename T>(T a, T b) { return a != T{} && b != T{}; }),
                             predicate("logical_or", kAnyDType,
                                       []<typename T>(T a, T b) { return a != T{} || b != T{}; })});
}

}  // namespace tensorsift::engine
