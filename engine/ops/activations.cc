// Activation functions. Each lets NaN through.
#include <cmath>
#include <numbers>

#include "engine/ops/elementwise.h"

namespace tensorsift::engine {
namespace {

constexpr auto kRelu = []<Real T>(T x) { return x < 0 ? T{} : x; };
constexpr auto kRelu6 = []<Float T>(T x) { return x > 6 ? T(6) : kRelu(x); };
constexpr auto kHardTanh = []<Float T>(T x) {
  return std::abs(x) > 1 ? std::copysign(T(1), x) : x;
};
constexpr auto kHardSigmoid = []<Float T>(T x) { return kRelu6(x + 3) / 6; };
constexpr auto kHardSwish = []<Float T>(T x) { return x * kHardSigmoid(x); };
constexpr auto kSoftplus = []<Float T>(T x) { return log_add_exp(x, T{}); };
constexpr auto kLogSigmoid = []<Float T>(T x) { return -kSoftplus(-x); };
constexpr auto kSoftSign = []<Float T>(T x) { return x / (1 + std::abs(x)); };
constexpr auto kTanhShrink = []<Float T>(T x) { return x - std::tanh(x); };
constexpr auto kSilu = []<Float T>(T x) { return x / (1 + std::exp(-x)); };
constexpr auto kMish = []<Float T>(T x) { return x * std::tanh(kSoftplus(x)); };

// erfc keeps the digits that 1 + erf would cancel.
constexpr auto kGelu = []<Float T>(T x) {
  return x * std::erfc(-x / std::numbers::sqrt2_v<T>) / 2;
};

constexpr auto kLeakyRelu = []<Float T>(T x, T slope) { return x > 0 ? x : x * slope; };
constexpr auto kElu = []<Float T>(T x, T alpha) { return x > 0 ? x : alpha * std::expm1(x); };
constexpr auto kCelu = []<Float T>(T x, T alpha) {
  return x > 0 ? x : alpha * std::expm1(x / alpha);
};
constexpr auto kSelu = []<Float T>(T x) {
  return T(1.05070098735548049342L) * kElu(x, T(1.67326324235437728482L));
};

constexpr auto kHardShrink = []<Float T>(T x, T width) { return std::abs(x) <= width ? T{} : x; };
constexpr auto kSoftShrink = []<Float T>(T x, T width) {
  return std::abs(x) <= width ? T{} : x - std::copysign(width, x);
};
constexpr auto kThreshold = []<Float T>(T x, T edge, T value) { return x <= edge ? value : x; };

}  // namespace

void add_activations(Table& table) {
  const ElementRule rule{
      .domain = kFloats, .operand_dtype = first_dtype, .keeps_scalar_wide = true};
  const ElementwiseRows<1> rows = unary_rows(table);
  rows.add("relu", {kRealNumbers}, kRelu);
  rows.add("relu6", rule, kRelu6);
  rows.add("hardtanh", rule, kHardTanh);
  rows.add("hardsigmoid", rule, kHardSigmoid);
  rows.add("hardswish", rule, kHardSwish);
  rows.add("softsign", rule, kSoftSign);
  rows.add("softplus", rule, widened(kSoftplus));
  rows.add("logsigmoid", rule, widened(kLogSigmoid));
  rows.add("tanhshrink", rule, widened(kTanhShrink));
  rows.add("silu", rule, widened(kSilu));
  rows.add("mish", rule, widened(kMish));
  rows.add("gelu", rule, widened(kGelu));
  rows.add("selu", rule, widened(kSelu));

  const Parameter& x = rows.parameters[0];
  const auto with = [&](std::string_view name, double default_value) {
    return ElementwiseRows<2>{table, {x, {name, kScalar, default_value}}};
  };
  with("slope", 0.01).add("leaky_relu", rule, kLeakyRelu);
  with("alpha", 1).add("elu", rule, widened(kElu));
  with("alpha", 1).add("celu", rule, widened(kCelu));
  with("width", 0.5).add("hardshrink", rule, kHardShrink);
  with("width", 0.5).add("softshrink", rule, kSoftShrink);
  ElementwiseRows<3>{table, {x, {"threshold", kScalar}, {"value", kScalar}}}.add("threshold", rule,
                                                                                 kThreshold);
}

}  // namespace tensorsift::engine
