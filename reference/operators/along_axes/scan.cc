// Operators that give a value for each prefix of a lane. Each prefix may be grouped in any way.
#include <optional>

#include "reference/numbers/totals.h"
#include "reference/operators/along_axes/lanes.h"

namespace tensorsift {
namespace {

using Prefixes = std::vector<Real>;

// Each prefix has its own steps on the tape, which takes time quadratic in the length.
constexpr int64_t kLongestDifferentiatedLane = 2048;
constexpr int64_t kMostRescaledTerms = 1 << 23;

template <typename Running>
Prefixes running_totals(const Arithmetic& in, Lane lane) {
  Running running(in);
  return each(lane, [&running](In x) {
    running.add(x);
    return running.total();
  });
}

template <Extreme kExtreme>
Real extreme(const Arithmetic&, Lane prefix) {
  return extreme_of(prefix, kExtreme);
}

template <Extreme kExtreme>
Prefixes running_extremes(const Arithmetic&, Lane lane) {
  Prefixes prefixes(lane.begin(), lane.end());
  for (size_t i = 1; i < lane.size(); ++i)
    prefixes[i] = extreme_of(std::array{prefixes[i - 1], lane[i]}, kExtreme);
  return prefixes;
}

// It may be a chain of two-element steps, each of which errs on its own.
Real allow_chain(const Arithmetic& in, const Real& total, size_t length) {
  if (!total.is_finite()) return total;
  const Wide error = length * in.accuracy.ulps * info(in.dtype).epsilon * (1 + total.magnitude());
  return derived(in.rounded(widened_absolutely(total, error)), total, Interval::exactly(1));
}

Real chained_log_sum_exp(const Arithmetic& in, Lane prefix) {
  return allow_chain(in, log_sum_exp(in, prefix), prefix.size());
}

// The sum starts again at each new peak, of which data in no order has few.
Prefixes running_log_sum_exps(const Arithmetic& in, Lane lane) {
  const Prefixes peaks = running_extremes<Extreme::kGreatest>(in, lane);
  Prefixes prefixes(lane.size());
  std::optional<RunningSum> weights;
  const auto is_new_peak = [&peaks](size_t i) {
    return i == 0 || !peaks[i - 1].is_finite() || peaks[i].low != peaks[i - 1].low ||
           peaks[i].high != peaks[i - 1].high;
  };
  size_t rescaled = 0;
  for (size_t i = 0; i < lane.size(); ++i)
    rescaled += peaks[i].is_finite() && is_new_peak(i) ? i : 0;
  require_modelled(rescaled <= kMostRescaledTerms, "a long scan of rising values");
  for (size_t i = 0; i < lane.size(); ++i) {
    const Real& peak = peaks[i];
    if (!peak.is_finite()) {
      prefixes[i] = log_sum_exp(in, {&peak, 1});
      continue;
    }
    if (is_new_peak(i)) {
      weights.emplace(in);
      for (const Real& x : lane.first(i)) weights->add(exp(x - peak));
    }
    weights->add(exp(lane[i] - peak));
    prefixes[i] = allow_chain(in, either_zero(peak + log(weights->total())), i + 1);
  }
  return prefixes;
}

// `of_all` gives at once what `of_prefix` does for each prefix, less the derivatives.
Operator scan(std::string name, DTypeSet accepts, Result result,
              Real (*of_prefix)(const Arithmetic&, Lane),
              Prefixes (*of_all)(const Arithmetic&, Lane)) {
  const auto of_lane = [of_prefix, of_all](const Arithmetic& in, Lane lane) {
    if (std::ranges::none_of(lane, &Real::is_tracked)) return of_all(in, lane);
    require_modelled(lane.size() <= kLongestDifferentiatedLane,
                     "the gradient of a scan over more than 2048 elements");
    Prefixes prefixes(lane.size());
    for (size_t i = 0; i < lane.size(); ++i) prefixes[i] = of_prefix(in, lane.first(i + 1));
    return prefixes;
  };
  return {std::move(name), {kX, kDim}, accepts, result, [of_lane](const Invocation& call) {
            const Array x = call.operand(0);
            const int axis = call.dim(1, x.rank());
            return Value::of(map_lanes(call, x, axis, x.shape[axis], call.dtype,
                                       [&](Lane lane) { return of_lane(call.in, lane); }));
          }};
}

Value difference(const Invocation& call) {
  const Array x = call.operand(0);
  const int axis = call.dim(1, x.rank());
  require_modelled(x.shape[axis] > 0, "differences of no elements");
  return Value::of(map_lanes(call, x, axis, x.shape[axis] - 1, call.dtype, [](Lane lane) {
    std::vector<Real> steps;
    for (size_t i = 1; i < lane.size(); ++i) steps.push_back(lane[i] - lane[i - 1]);
    return steps;
  }));
}

}  // namespace

Rows scan_operators() {
  using enum Result;
  using enum Extreme;
  return {
      scan("cumsum", kReals, kWidened, sum, running_totals<RunningSum>),
      scan("cumprod", kReals, kWidened, product, running_totals<RunningProduct>),
      scan("cummax", kReals, kSame, extreme<kGreatest>, running_extremes<kGreatest>),
      scan("cummin", kReals, kSame, extreme<kLeast>, running_extremes<kLeast>),
      scan("logcumsumexp", kFloats, kSame, chained_log_sum_exp, running_log_sum_exps),
      {"diff", {kX, kDim}, kSignedReals, kSame, difference},
  };
}

}  // namespace tensorsift
