// Gradients of elementwise operators.
#include <numbers>

#include "engine/autodiff/rule.h"
#include "engine/faults/gradients.h"
#include "engine/ops/family.h"

namespace tensorsift::engine::autodiff {
namespace {

using enum Kind;
using std::numbers::pi;

constexpr double kTwoOverRootPi = 2 * std::numbers::inv_sqrtpi;
constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;

Term exp(In x) { return op("exp", x); }
Term abs(In x) { return op("abs", x); }
Term rsqrt(In x) { return op("rsqrt", x); }
Term sigmoid(In x) { return op("sigmoid", x); }

// Each formula is the partial derivative.
void add_slopes(Rules& rules, std::initializer_list<Formula> slopes) {
  for (const Formula& slope : slopes) {
    rules.push_back(
        {slope.name, [function = slope.function](S s) { return s.dy * function(s); }, slope.kind});
  }
}

// Each formula says where the gradient passes. Elsewhere it is zero, even if `dy` is not finite.
void add_gates(Rules& rules, std::initializer_list<Formula> gates) {
  for (const Formula& gate : gates) {
    rules.push_back(
        {gate.name, [function = gate.function](S s) { return where(function(s), s.dy, 0); }});
  }
}

Term power_slope(S s) {
  const Term base = s[0];
  const Term exponent = s[1];
  if (s.wrt == 0) return where(exponent == 0, 0, exponent * op("pow", {base, exponent - 1}));
  return where((base == 0) & (0 <= exponent), 0, s.y() * op("log", base));
}

Term acos_slope(S s) {
  const Term slope = rsqrt(1 - square(s.x()));
  return faults::kAcosGradientSign.is_on() ? slope : -slope;
}

Term gelu_slope(S s) {
  const Term scaled = s.x() * (std::numbers::sqrt2 / 2);
  return 0.5 * (op("erfc", -scaled) + kTwoOverRootPi * scaled * exp(-square(scaled)));
}

Term mish_slope(S s) {
  const Term x = s.x();
  const Term gate = op("tanh", op("softplus", x));
  return gate + x * (1 - square(gate)) * sigmoid(x);
}

Term hard_swish_slope(S s) {
  const Term x = s.x();
  return where(x <= -3, 0, where(x < 3, x / 3 + 0.5, 1));
}

Term within_bounds(S s) {
  const Term x = s.x();
  if (is_none(s.arguments[1])) return x <= s[2];
  return is_none(s.arguments[2]) ? s[1] <= x : (s[1] <= x) & (x <= s[2]);
}

// A tie is shared equally.
Term winner_takes_gradient(S s) {
  const Term x = s.x();
  return where(x == s.other(), 0.5 * s.dy, where(x == s.y(), s.dy, 0));
}

Term copy_sign(S s) { return s.wrt == 0 ? s.dy * op("sign", s[0]) * op("sign", s.y()) : Term(0); }

// Multiplying by i would spread an infinity or NaN to the real part.
Term as_imaginary_part(S s) {
  std::vector<std::complex<double>> numbers = load<std::complex<double>>(s.dy);
  for (std::complex<double>& number : numbers) number = {0, number.real()};
  return make_tensor(s.input.meta(), numbers);
}

Term complex_abs(S s) { return where(s.input == 0, 0, s.dy * (s.input / abs(s.input))); }

void add_function_rules(Rules& rules) {
  add_slopes(
      rules,
      {
          {"square", [](S s) { return 2 * s.x(); }, kAnalytic},
          {"reciprocal", [](S s) { return -square(s.y()); }, kAnalytic},
          {"sqrt", [](S s) { return 0.5 / s.y(); }},
          {"rsqrt", [](S s) { return -0.5 * s.y() / s.x(); }},
          {"cbrt", [](S s) { return 1 / (3 * square(s.y())); }},
          {"exp", [](S s) { return s.y(); }, kAnalytic},
          {"exp2", [](S s) { return s.y() * std::numbers::ln2; }},
          {"expm1", [](S s) { return exp(s.x()); }},
          {"log", [](S s) { return 1 / s.x(); }},
          {"log2", [](S s) { return std::numbers::log2e / s.x(); }},
          {"log10", [](S s) { return std::numbers::log10e / s.x(); }},
          {"log1p", [](S s) { return 1 / (1 + s.x()); }},
          {"sin", [](S s) { return op("cos", s.x()); }},
          {"cos", [](S s) { return -op("sin", s.x()); }},
          {"tan", [](S s) { return 1 + square(s.y()); }},
          {"asin", [](S s) { return rsqrt(1 - square(s.x())); }},
          {"acos", acos_slope},
          {"atan", [](S s) { return 1 / (1 + square(s.x())); }},
          {"sinh", [](S s) { return op("cosh", s.x()); }},
          {"cosh", [](S s) { return op("sinh", s.x()); }},
          {"tanh", [](S s) { return 1 - square(s.y()); }},
          {"asinh", [](S s) { return rsqrt(square(s.x()) + 1); }},
          {"acosh", [](S s) { return rsqrt(square(s.x()) - 1); }},
          {"atanh", [](S s) { return 1 / (1 - square(s.x())); }},
          {"erf", [](S s) { return kTwoOverRootPi * exp(-square(s.x())); }},
          {"erfc", [](S s) { return -kTwoOverRootPi * exp(-square(s.x())); }},
          {"sigmoid", [](S s) { return s.y() * sigmoid(-s.x()); }},
          {"logit", [](S s) { return 1 / (s.x() * (1 - s.x())); }},
          {"sinc",
           [](S s) { return where(s.x() == 0, 0, (op("cos", pi * s.x()) - s.y()) / s.x()); }},
          {"deg2rad", [](S) { return Term(pi / 180); }, kLinear},
          {"rad2deg", [](S) { return Term(180 / pi); }, kLinear},
      });
  add_formulas(rules, {
                          {"neg", [](S s) { return -s.dy; }, kLinear},
                          {"abs", complex_abs, kComplex},
                          {"conj", [](S s) { return op("conj", s.dy); }, kLinear},
                          {"imag", as_imaginary_part, kLinear},
                      });
}

void add_arithmetic_rules(Rules& rules) {
  add_slopes(
      rules,
      {
          {"sub", [](S s) { return Term(s.wrt == 0 ? 1 : -1); }, kLinear},
          {"mul", [](S s) { return s.other(); }, kAnalytic},
          {"div", [](S s) { return (s.wrt == 0 ? Term(1) : -s.y()) / s[1]; }, kAnalytic},
          {"pow", power_slope},
          {"remainder",
           [](S s) { return s.wrt == 0 ? Term(1) : -op("floor_divide", {s[0], s[1]}); }},
          {"fmod", [](S s) { return s.wrt == 0 ? Term(1) : -op("round", (s[0] - s.y()) / s[1]); }},
          {"atan2",
           [](S s) { return (s.wrt == 0 ? s[1] : -s[0]) / (square(s[0]) + square(s[1])); }},
          {"hypot", [](S s) { return where(s.x() == 0, 0, s.x() / s.y()); }},
          {"logaddexp", [](S s) { return sigmoid(s.x() - s.other()); }},
          {"xlogy",
           [](S s) { return s.wrt == 0 ? op("log", s[1]) : where(s[0] == 0, 0, s[0] / s[1]); }},
          {"ldexp", [](S s) { return s.wrt == 0 ? op("exp2", s[1]) : s.y() * std::numbers::ln2; }},
          {"lerp", [](S s) { return s.wrt == 0   ? 1 - s[2]
                                    : s.wrt == 1 ? s[2]
                                                 : s[1] - s[0]; }},
          {"addcmul", [](S s) { return s.wrt == 0 ? Term(1) : s[3] * s[3 - s.wrt]; }},
          {"addcdiv",
           [](S s) {
             return s.wrt == 0 ? Term(1) : s[3] / s[2] * (s.wrt == 1 ? Term(1) : -s[1] / s[2]);
           }},
      });
  rules.push_back({"copysign", copy_sign});
  rules.push_back(
      {"heaviside", [](S s) { return s.wrt == 0 ? Term(0) : where(s[0] == 0, s.dy, 0); }});
  for (const std::string_view name : {"maximum", "minimum", "fmax", "fmin"}) {
    rules.push_back({name, winner_takes_gradient});
  }
}

void add_activation_rules(Rules& rules) {
  add_gates(rules,
            {
                {"relu", [](S s) { return 0 < s.x(); }},
                {"relu6", [](S s) { return (0 < s.x()) & (s.x() < 6); }},
                {"hardtanh", [](S s) { return abs(s.x()) < 1; }},
                {"hardshrink", [](S s) { return s[1] < abs(s.x()); }},
                {"softshrink", [](S s) { return s[1] < abs(s.x()); }},
                {"threshold", [](S s) { return op("logical_not", op("le", {s.x(), s[1]})); }},
                {"clamp", within_bounds},
                {"nan_to_num", [](S s) { return op("isfinite", s.x()); }},
            });
  add_slopes(
      rules,
      {
          {"hardsigmoid", [](S s) { return where(abs(s.x()) < 3, 1.0 / 6, 0); }},
          {"hardswish", hard_swish_slope},
          {"leaky_relu", [](S s) { return where(0 < s.x(), 1, s[1]); }},
          {"elu", [](S s) { return where(0 < s.x(), 1, s[1] * exp(s.x())); }},
          {"celu", [](S s) { return where(0 < s.x(), 1, exp(s.x() / s[1])); }},
          {"selu", [](S s) { return kSeluScale * where(0 < s.x(), 1, kSeluAlpha * exp(s.x())); }},
          {"gelu", gelu_slope},
          {"silu", [](S s) { return sigmoid(s.x()) * (1 + s.x() * sigmoid(-s.x())); }},
          {"mish", mish_slope},
          {"softplus", [](S s) { return sigmoid(s.x()); }},
          {"softsign", [](S s) { return 1 / square(1 + abs(s.x())); }},
          {"logsigmoid", [](S s) { return sigmoid(-s.x()); }},
          {"tanhshrink", [](S s) { return square(op("tanh", s.x())); }},
      });
}

}  // namespace

void add_elementwise_rules(Rules& rules) {
  add_function_rules(rules);
  add_arithmetic_rules(rules);
  add_activation_rules(rules);
  for (const std::string_view name :
       {"add", "add_n", "accumulate", "cast", "clone", "contiguous", "real", "frac"}) {
    rules.push_back({name, [](S s) { return s.dy; }, kLinear});
  }
  for (const std::string_view name :
       {"sign", "floor", "ceil", "round", "trunc", "floor_divide", "trunc_divide", "exponential"}) {
    rules.push_back({name, [](S) { return Term(0); }, kLinear});
  }
}

}  // namespace tensorsift::engine::autodiff
