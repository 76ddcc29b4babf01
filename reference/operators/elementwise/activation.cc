// Activation functions, by their usual formulas. None promises the sign of a zero.
#include <numbers>

#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {
namespace {

// `below` where x < edge, `above` where x > edge, and either derivative at the edge. A NaN may
// take any branch.
Real piecewise(In x, In edge, In below, In above) {
  const Interval may_be_above =
      truth(x.may_be_nan || x.low <= edge.high, x.may_be_nan || x.high >= edge.low);
  return either_zero(select(may_be_above, above, below));
}

Real clipped(In x, Wide low, Wide high) { return min(max(x, (*x.in)(low)), (*x.in)(high)); }

// Implementations differ on whether they use expm1 here.
Real exp_minus_one(In x) {
  Real result = expm1(x);
  result.include(exp(x.detached()) - 1);
  return result;
}

// At minus infinity, x * gate(x) is NaN by the formula and 0 in the limit.
Real gated(In x, In gate) {
  const Real result = either_zero(loosened(x * gate));
  if (x.is_finite()) return result;
  if (!x.is_point()) return derived(x.in->undefined(), result, {});
  const Interval value =
      x.point() < 0 ? Interval{-0.0L, 0.0L, true, true} : Interval::exactly(x.point());
  return derived((*x.in)(value), result, {});
}

Real gelu(In x) {
  const Real twice_gate = 1 + erf(x * (std::numbers::sqrt2_v<Wide> / 2));
  Real result = gated(x, twice_gate * 0.5L);
  result.include(x.detached() * twice_gate.detached() * 0.5L);
  return result;
}

Real hard_swish(In x) {
  const Real gate = clipped(x + 3, 0, 6);
  Real result = gated(x, gate / 6);
  result.include(x.detached() * gate.detached() / 6);
  return result;
}

Real thresholded_softplus(In x) {
  Real result = softplus(x);
  // Beyond 20 frameworks return x itself, by their documentation.
  if (x.high >= 20) result = select(truth(true, true), result, x);
  return result;
}

Operator activation(std::string name, Formula<Real> formula, std::vector<Parameter> extra = {}) {
  extra.insert(extra.begin(), kX);
  return elementwise(std::move(name), std::move(extra), kFloats, Result::kSame, std::move(formula));
}

Parameter positive(std::string name, double default_value) {
  return {std::move(name), Role::kPositive, Value::real(default_value)};
}

}  // namespace

Rows activation_operators() {
  constexpr Wide kSeluScale = 1.0507009873554804934193349852946L;
  constexpr Wide kSeluAlpha = 1.6732632423543772848170429916717L;
  return {
      elementwise("relu", {kX}, kSignedReals, Result::kSame,
                  [](In x) { return max(x, (*x.in)(0)); }),
      activation("relu6", [](In x) { return clipped(x, 0, 6); }),
      activation("hardtanh", [](In x) { return clipped(x, -1, 1); }),
      activation("hardsigmoid", [](In x) { return loosened(clipped(x + 3, 0, 6) / 6); }),
      activation("hardswish", hard_swish),
      activation("leaky_relu",
                 [](In x, In slope) { return piecewise(x, (*x.in)(0), x * slope, x); },
                 {positive("slope", 0.01)}),
      activation(
          "elu",
          [](In x, In alpha) { return piecewise(x, (*x.in)(0), alpha * exp_minus_one(x), x); },
          {positive("alpha", 1)}),
      activation("celu",
                 [](In x, In alpha) {
                   return piecewise(x, (*x.in)(0), alpha * exp_minus_one(x / alpha), x);
                 },
                 {positive("alpha", 1)}),
      activation("selu",
                 [](In x) {
                   return loosened(kSeluScale *
                                   piecewise(x, (*x.in)(0), kSeluAlpha * exp_minus_one(x), x));
                 }),
      activation("gelu", gelu),
      activation("silu", [](In x) { return gated(x, sigmoid(x)); }),
      activation("mish", [](In x) { return gated(x, tanh(softplus(x))); }),
      activation("softplus", thresholded_softplus),
      activation("softsign", [](In x) { return x / (1 + abs(x)); }),
      activation("logsigmoid", [](In x) { return either_zero(-softplus(-x)); }),
      activation("tanhshrink", [](In x) { return either_zero(x - tanh(x)); }),
      activation("hardshrink",
                 [](In x, In width) {
                   return select(less_or_equal(abs(x), width), either_zero((*x.in)(0)), x);
                 },
                 {positive("width", 0.5)}),
      activation("softshrink",
                 [](In x, In width) {
                   const Real zero = (*x.in)(0);
                   return either_zero(max(x - width, zero) + min(x + width, zero));
                 },
                 {positive("width", 0.5)}),
      activation("threshold",
                 [](In x, In edge, In value) { return select(less_or_equal(x, edge), value, x); },
                 {{"threshold", Role::kNumber}, {"value", Role::kNumber}}),
  };
}

}  // namespace tensorsift
