// Elementwise operators of several operands.
#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {
namespace {

// Applies `extreme` to the operands that are not NaN.
Real ignoring_nan(Real (*extreme)(In, In), In x, In y) {
  return select(is_nan(x), y, select(is_nan(y), x, extreme(x, y)));
}

Real copy_sign(In x, In y) {
  // The sign of a NaN is not tracked.
  const Interval negative =
      truth(y.may_be_nan || !std::signbit(y.high), y.may_be_nan || std::signbit(y.low));
  return select(negative, -abs(x), abs(x));
}

Real log_add_exp(In x, In y) {
  const Real larger = max(x, y);
  const Real a = x.detached();
  const Real b = y.detached();
  Real result = larger.detached() + softplus(-abs(a - b));
  if (x.is_point() && std::isinf(x.point()) && y.is_point() && x.point() == y.point()) result = a;
  if (!x.is_finite() && !y.is_finite()) result.include(larger);
  return derived(result, x, sigmoid(a - b), y, sigmoid(b - a));
}

Real x_log_y(In x, In y) {
  const Real zero = either_zero((*x.in)(0));
  const Real term = x * log(y);
  if (!x.may_be_zero()) return term;
  // Frameworks disagree on the gradient where x is zero.
  return select(both(equal(x, zero), is_false(is_nan(y))),
                derived(zero, term, Interval::anything()), term);
}

// Implementations work from whichever end is nearer.
Real interpolate(In start, In end, In weight) {
  Real result = start + weight * (end - start);
  result.include(end.detached() - (end.detached() - start.detached()) * (1 - weight.detached()));
  return result.is_finite() ? either_zero(result) : derived(start.in->undefined(), result, {});
}

Real add_scaled(In x, In term, In other_order) {
  Real result = x + term;
  result.include(x.detached() + other_order.detached());
  // A scale of zero may skip the term.
  return either_zero(result);
}

Value clamp(const Invocation& call) {
  require_modelled(call.given(1) || call.given(2), "clamp without bounds");
  Array result = call.operand(0).copy();
  for (Element& element : result.storage->elements) {
    Real x = call.in(element.real);
    if (call.given(1)) x = max(x, call.number(1));
    if (call.given(2)) x = min(x, call.number(2));
    element.real = x;
  }
  for (int bound : {1, 2}) {
    require_modelled(!call.given(bound) || !call.number(bound).may_be_nan, "a NaN bound");
  }
  return Value::of(std::move(result));
}

Complex select_complex(Z condition, Z if_true, Z if_false) {
  return {select(condition.real, if_true.real, if_false.real),
          select(condition.real, if_true.imag, if_false.imag)};
}

}  // namespace

Rows arithmetic_operators() {
  using enum Result;
  const std::vector<Parameter> scaled_pair = {kX,
                                              {"y", Role::kMatching},
                                              {"z", Role::kMatching},
                                              {"value", Role::kNumber, Value::integer(1)}};
  return {
      elementwise(
          "add", kOperands, kReals, kSame, [](In x, In y) { return x + y; },
          [](Z x, Z y) { return x + y; }),
      elementwise(
          "sub", kOperands, kSignedReals, kSame, [](In x, In y) { return x - y; },
          [](Z x, Z y) { return x - y; }),
      elementwise(
          "mul", kOperands, kReals, kSame, [](In x, In y) { return x * y; },
          [](Z x, Z y) { return x * y; }),
      elementwise(
          "div", kOperands, kReals, kFloat, [](In x, In y) { return x / y; },
          [](Z x, Z y) { return x / y; }),
      elementwise("pow", kOperands, kSignedReals, kSame, pow),
      elementwise("maximum", kPeers, kReals, kSame, max),
      elementwise("minimum", kPeers, kReals, kSame, min),
      elementwise("fmax", kPeers, kReals, kSame,
                  [](In x, In y) { return ignoring_nan(max, x, y); }),
      elementwise("fmin", kPeers, kReals, kSame,
                  [](In x, In y) { return ignoring_nan(min, x, y); }),
      elementwise("atan2", kPeers, kReals, kFloat, atan2),
      elementwise("hypot", kPeers, kFloats, kSame, hypot),
      elementwise("copysign", {kX, {"y", Role::kOperand}}, kReals, kFloat, copy_sign),
      elementwise("logaddexp", kPeers, kFloats, kSame, log_add_exp),
      elementwise("xlogy", kPeers, kReals, kFloat, x_log_y),
      elementwise("ldexp", kPeers, kFloats, kSame, [](In x, In y) { return x * exp2(y); }),
      elementwise("heaviside", {kX, {"y", Role::kMatching}}, kReals, kSame,
                  [](In x, In y) {
                    const Arithmetic& in = *x.in;
                    if (x.may_be_nan) return derived(in.undefined(), y, Interval::anything());
                    return select(equal(x, in(0)), y, in(less(in(0), x)));
                  }),
      elementwise("lerp", {kX, {"y", Role::kMatching}, {"weight", Role::kMatching}}, kFloats, kSame,
                  interpolate),
      elementwise(
          "addcmul", scaled_pair, kSignedReals, kSame,
          [](In x, In y, In z, In value) { return add_scaled(x, value * y * z, value * (y * z)); }),
      elementwise(
          "addcdiv", scaled_pair, kFloats, kSame,
          [](In x, In y, In z, In value) { return add_scaled(x, value * y / z, value * (y / z)); }),
      elementwise(
          "where", {{"condition", Role::kMask}, kX, {"y", Role::kOperand}}, kReals, kSame,
          [](In condition, In x, In y) { return select(condition, x, y); }, select_complex),
      elementwise("masked_fill", {kX, {"mask", Role::kMask}, {"value", Role::kNumber}}, kReals,
                  kSame, [](In x, In mask, In value) { return select(mask, value, x); }),
      {"clamp",
       {kX, {"min", Role::kBound, Value{}}, {"max", Role::kBound, Value{}}},
       kSignedReals,
       kSame,
       clamp},
  };
}

}  // namespace tensorsift
