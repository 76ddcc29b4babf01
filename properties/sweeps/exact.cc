#include "properties/sweeps/exact.h"

#include <algorithm>
#include <map>
#include <numbers>

namespace tensorsift::sweeps {
namespace {

using In = std::span<const double>;
using std::numbers::pi;

constexpr double kSeluScale = 1.0507009873554804934;
constexpr double kSeluAlpha = 1.6732632423543772848;

template <double (*function)(double)>
double of_first(In x) {
  return function(x[0]);
}

double identity(double x) { return x; }
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double hard_sigmoid(double x) { return std::clamp(x + 3, 0.0, 6.0) / 6; }
double elu(double x, double alpha) { return x > 0 ? x : alpha * std::expm1(x); }

double sinc(double x) {
  if (x == 0) return 1;
  return x == std::rint(x) ? 0 : std::sin(pi * std::remainder(x, 2)) / (pi * x);
}

// The difference cancels near zero, where the series is exact enough.
double tanh_shrink(double x) {
  return std::abs(x) < 0x1p-8 ? x * x * x * (1.0 / 3 - x * x * 2 / 15) : x - std::tanh(x);
}

const std::map<std::string_view, ExactFunction>& functions() {
  static const std::map<std::string_view, ExactFunction> table = {
      {"neg", [](In x) { return -x[0]; }},
      {"abs", of_first<::fabs>},
      {"sign", [](In x) { return x[0] == 0 ? 0 : std::copysign(1.0, x[0]); }},
      {"square", [](In x) { return x[0] * x[0]; }},
      {"nan_to_num", of_first<identity>},
      {"conj", of_first<identity>},
      {"floor", of_first<::floor>},
      {"ceil", of_first<::ceil>},
      {"round", of_first<::rint>},
      {"trunc", of_first<::trunc>},
      {"frac", [](In x) { return x[0] - std::trunc(x[0]); }},
      {"sqrt", of_first<::sqrt>},
      {"rsqrt", [](In x) { return 1 / std::sqrt(x[0]); }},
      {"reciprocal", [](In x) { return 1 / x[0]; }},
      {"cbrt", of_first<::cbrt>},
      {"exp", of_first<::exp>},
      {"exp2", of_first<::exp2>},
      {"expm1", of_first<::expm1>},
      {"log", of_first<::log>},
      {"log2", of_first<::log2>},
      {"log10", of_first<::log10>},
      {"log1p", of_first<::log1p>},
      {"sin", of_first<::sin>},
      {"cos", of_first<::cos>},
      {"tan", of_first<::tan>},
      {"asin", of_first<::asin>},
      {"acos", of_first<::acos>},
      {"atan", of_first<::atan>},
      {"sinh", of_first<::sinh>},
      {"cosh", of_first<::cosh>},
      {"tanh", of_first<::tanh>},
      {"asinh", of_first<::asinh>},
      {"acosh", of_first<::acosh>},
      {"atanh", of_first<::atanh>},
      {"erf", of_first<::erf>},
      {"erfc", of_first<::erfc>},
      {"sigmoid", of_first<sigmoid>},
      {"logit", [](In x) { return std::log(x[0] / (1 - x[0])); }},
      {"sinc", of_first<sinc>},
      {"deg2rad", [](In x) { return x[0] * (pi / 180); }},
      {"rad2deg", [](In x) { return x[0] * (180 / pi); }},

      {"relu", [](In x) { return std::max(x[0], 0.0); }},
      {"relu6", [](In x) { return std::clamp(x[0], 0.0, 6.0); }},
      {"hardtanh", [](In x) { return std::clamp(x[0], -1.0, 1.0); }},
      {"hardsigmoid", of_first<hard_sigmoid>},
      {"hardswish", [](In x) { return x[0] * hard_sigmoid(x[0]); }},
      {"leaky_relu", [](In x) { return x[0] > 0 ? x[0] : x[0] * x[1]; }},
      {"elu", [](In x) { return elu(x[0], x[1]); }},
      {"celu", [](In x) { return x[1] * elu(x[0] / x[1], 1); }},
      {"selu", [](In x) { return kSeluScale * elu(x[0], kSeluAlpha); }},
      {"gelu", [](In x) { return x[0] * std::erfc(-x[0] / std::numbers::sqrt2) / 2; }},
      {"silu", [](In x) { return x[0] * sigmoid(x[0]); }},
      {"mish", [](In x) { return x[0] * std::tanh(softplus(x[0])); }},
      {"softplus", of_first<softplus>},
      {"softsign", [](In x) { return x[0] / (1 + std::abs(x[0])); }},
      {"logsigmoid", [](In x) { return -softplus(-x[0]); }},
      {"tanhshrink", of_first<tanh_shrink>},
      {"hardshrink", [](In x) { return std::abs(x[0]) <= x[1] ? 0 : x[0]; }},
      {"softshrink", [](In x) { return x[0] - std::clamp(x[0], -x[1], x[1]); }},
      {"threshold", [](In x) { return x[0] <= x[1] ? x[2] : x[0]; }},

      {"div", [](In x) { return x[0] / x[1]; }},
      {"atan2", [](In x) { return std::atan2(x[0], x[1]); }},
      {"copysign", [](In x) { return std::copysign(x[0], x[1]); }},
      {"xlogy", [](In x) { return x[0] == 0 ? 0 : x[0] * std::log(x[1]); }},
  };
  return table;
}

}  // namespace

ExactFunction exact_function(const Operator& row) {
  const auto found = functions().find(row.name);
  return found == functions().end() ? nullptr : found->second;
}

double error_in_ulps(double actual, double exact, DType dtype) {
  if (actual == exact || (std::isnan(actual) && std::isnan(exact))) return 0;
  if (std::isnan(actual) || std::isnan(exact)) return std::numeric_limits<double>::infinity();
  if (is_integral(dtype)) return std::abs(actual - exact);
  const DTypeInfo& format = info(dtype);
  const auto highest = static_cast<double>(format.highest);
  const double size = std::clamp<double>(std::abs(exact), format.smallest_normal, highest);
  const double gap = std::scalbn(static_cast<double>(format.epsilon), std::ilogb(size));
  const auto bounded = [highest](double x) {
    return std::abs(x) <= highest ? x
                                  : std::clamp(x, -std::scalbn(2.0, std::ilogb(highest)),
                                               std::scalbn(2.0, std::ilogb(highest)));
  };
  return std::abs(bounded(actual) - bounded(exact)) / gap;
}

}  // namespace tensorsift::sweeps
