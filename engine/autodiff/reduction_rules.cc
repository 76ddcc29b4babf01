// Gradients of reductions, scans and normalizations.
#include <algorithm>
#include <cmath>

#include "engine/autodiff/rule.h"
#include "engine/faults/gradients.h"
#include "engine/ops/family.h"

namespace tensorsift::engine::autodiff {
namespace {

using enum Kind;

// A reduction's step, with `dy` and `y` given the reduced axes back so that they broadcast.
struct Reduction {
  S step;
  Shape kept;
  Term dy;

  Term x() const { return step.x(); }
  Term y() const { return reshape(step.y(), kept); }
  Term total(In terms) const { return sum_to(converted(terms, dy.dtype()), kept); }
  double length() const { return static_cast<double>(step.input.numel()) / dy.numel(); }
  Term centered() const { return x() - total(x()) / length(); }
};
using R = const Reduction&;

void add_reduction(Rules& rules, std::string_view name, Term (*formula)(R), Kind kind = kReal) {
  const auto with_axes_kept = [formula](S s) {
    ArgumentList arguments(s.arguments.begin(), s.arguments.end());
    const std::vector<Parameter>& parameters = s.forward.parameters;
    arguments[std::ranges::find(parameters, "keepdim", &Parameter::name) - parameters.begin()] =
        true;
    const Shape kept = s.forward.infer(arguments)[0].shape;
    return formula({s, kept, reshape(s.dy, kept)});
  };
  rules.push_back({name, with_axes_kept, kind});
}

Term product_of_others(R r) {
  if (faults::kProdGradientDividesByZero.is_on()) return r.dy * r.y() / r.x();
  const Term is_zero = r.x() == 0;
  const Term factors = where(is_zero, 1, r.x());
  const Term product = op("prod", {factors, r.step.arguments[1], true});
  return where(r.total(is_zero) == is_zero, r.dy * (product / factors), 0);
}

// Ties share the gradient equally.
Term extreme(R r) {
  const Term wins = (r.x() == r.y()) | op("isnan", r.x());
  return where(wins, r.dy / r.total(wins), 0);
}

Term extreme_with_index(R r) {
  const Shape& shape = r.step.input.shape();
  const Term index = reshape(r.step.results()[1], r.kept);
  return send_back(r.dy, op("gather", {numbered(shape), r.step.arguments[1], index}), shape);
}

// From the peak rather than from the result, whose rounding error grows with its size.
Term log_sum_exp(R r) {
  const Term weights = op("exp", r.x() - op("amax", {r.x(), r.step.arguments[1], true}));
  return r.dy * weights / r.total(weights);
}

Term over_unless_zero(In numerator, In denominator) {
  return where(denominator == 0, 0, numerator / denominator);
}

Term p_norm(R r) {
  const double order = load<double>(as_tensor(r.step.arguments[1]))[0];
  if (order == 0) return 0;
  const Term size = op("abs", r.x());
  const Term signed_dy = r.dy * op("sign", r.x());
  if (std::isinf(order)) return where(size == r.y(), signed_dy, 0);
  const Term share = op("pow", {size, order - 1}) / (op("pow", {r.y(), order - 1}) + r.step[3]);
  return where(size == 0, 0, signed_dy * share);
}

Term sum_along(In x, const Argument& dim) { return op("sum", {x, dim, true}); }

Term sums_of_suffixes(In x, const Argument& dim) {
  return op("flip", {op("cumsum", {op("flip", {x, dim}), dim}), dim});
}

// Only the first zero of a lane, and what precedes it, has a gradient.
Term cumulative_product(S s) {
  const Argument& dim = s.arguments[1];
  const Term x = s.x();
  const Term is_zero = x == 0;
  const Term zeros_so_far = op("cumsum", {is_zero, dim});
  const Term is_first_zero = is_zero & (zeros_so_far == 1);
  const Term without_it = op("cumprod", {where(is_first_zero, 1, x), dim});
  return where(is_first_zero, sums_of_suffixes(s.dy * without_it, dim),
               where(zeros_so_far == 0, sums_of_suffixes(s.dy * s.y(), dim) / x, 0));
}

Term cumulative_extreme(S s) {
  const Term leads = (s.x() == s.y()) | op("isnan", s.x());
  const Term latest = op("cummax", {where(leads, numbered(s.input.shape()), 0), s.arguments[1]});
  return send_back(s.dy, latest, s.input.shape());
}

// A recurrence relative to each prefix's peak, so that nothing overflows.
Term cumulative_log_sum_exp(S s) {
  const Argument& dim = s.arguments[1];
  const auto lanes_last = [&](In tensor) { return op("transpose", {tensor, dim, -1}); };
  const Term lanes = lanes_last(s.x());
  const std::vector<double> x = load<double>(lanes);
  const std::vector<double> peaks = load<double>(op("cummax", {lanes, -1}));
  std::vector<double> dx = load<double>(lanes_last(s.dy));
  const size_t length = lanes.rank() == 0 ? 1 : lanes.shape().back();
  const auto weight = [](double value, double peak) {
    return value == peak ? 1 : std::exp(value - peak);
  };
  for (size_t first = 0; first < x.size(); first += length) {
    const size_t last = first + length - 1;
    double total = 0;
    for (size_t i = first; i <= last; ++i) {
      total = total * weight(peaks[i - (i > first)], peaks[i]) + weight(x[i], peaks[i]);
      dx[i] /= total;
    }
    double later = 0;
    for (size_t i = last + 1; i-- > first;) {
      later = dx[i] + later * weight(peaks[i], peaks[i + (i < last)]);
      dx[i] = later * weight(x[i], peaks[i]);
    }
  }
  return lanes_last(make_tensor(lanes.meta(), dx));
}

Term softmax(S s) {
  const Term y = s.y();
  return y * (s.dy - sum_along(s.dy * y, s.arguments[1]));
}

Term log_softmax(S s) {
  return s.dy - op("softmax", {s.x(), s.arguments[1]}) * sum_along(s.dy, s.arguments[1]);
}

Term normalize(S s) {
  constexpr double kShortest = 1e-12;
  const Term y = s.y();
  const Term length = op("norm", {s.x(), s.arguments[1], true});
  return where(length < kShortest, s.dy / kShortest,
               (s.dy - y * sum_along(s.dy * y, s.arguments[1])) / length);
}

Term layer_norm(S s) {
  constexpr double kEpsilon = 1e-5;
  const auto mean = [](In terms) { return op("mean", {terms, -1, true}); };
  const Term centered = s.x() - mean(s.x());
  const Term scale = op("rsqrt", mean(square(centered)) + kEpsilon);
  const Term y = centered * scale;
  return scale * (s.dy - mean(s.dy) - y * mean(s.dy * y));
}

}  // namespace

void add_reduction_rules(Rules& rules) {
  add_reduction(rules, "sum", [](R r) { return r.dy; }, kLinear);
  add_reduction(rules, "mean", [](R r) { return r.dy / r.length(); }, kLinear);
  add_reduction(rules, "nansum", [](R r) { return where(op("isnan", r.x()), 0, r.dy); });
  add_reduction(rules, "prod", product_of_others);
  add_reduction(rules, "amax", extreme);
  add_reduction(rules, "amin", extreme);
  add_reduction(rules, "max_with_index", extreme_with_index);
  add_reduction(rules, "min_with_index", extreme_with_index);
  add_reduction(rules, "logsumexp", log_sum_exp);
  add_reduction(rules, "var", [](R r) { return 2 * r.dy * r.centered() / (r.length() - 1); });
  add_reduction(rules, "std", [](R r) {
    return over_unless_zero(r.dy * r.centered(), (r.length() - 1) * r.y());
  });
  add_reduction(rules, "norm", [](R r) { return over_unless_zero(r.dy * r.x(), r.y()); });
  add_reduction(rules, "frobenius_norm", [](R r) { return r.dy * r.x() / (r.y() + 1e-12); });
  add_reduction(rules, "p_norm", p_norm);
  add_formulas(rules,
               {
                   {"cumsum", [](S s) { return sums_of_suffixes(s.dy, s.arguments[1]); }, kLinear},
                   {"cumprod", cumulative_product},
                   {"cummax", cumulative_extreme},
                   {"cummin", cumulative_extreme},
                   {"logcumsumexp", cumulative_log_sum_exp},
                   {"softmax", softmax},
                   {"log_softmax", log_softmax},
                   {"normalize", normalize},
                   {"layer_norm", layer_norm},
               });
}

}  // namespace tensorsift::engine::autodiff
