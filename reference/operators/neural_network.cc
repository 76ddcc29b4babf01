// Softmax, norms, convolution, pooling and losses.
#include <algorithm>

#include "reference/operators/along_axes/lanes.h"
#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {
namespace {

using Call = const Invocation&;
using LaneMap = std::vector<Real> (*)(const Arithmetic&, Lane);

std::vector<Real> shifted_by_peak(Lane lane) {
  const Real peak = extreme_of(lane, Extreme::kGreatest).detached();
  return each(lane, [&peak](In x) { return x - peak; });
}

std::vector<Real> softmax(const Arithmetic& in, Lane lane) {
  const std::vector<Real> weights = each(shifted_by_peak(lane), exp);
  const Real total = sum(in, weights);
  return each(weights, [&total](In weight) { return either_zero(loosened(weight / total)); });
}

std::vector<Real> log_softmax(const Arithmetic& in, Lane lane) {
  const std::vector<Real> shifted = shifted_by_peak(lane);
  const Real log_total = log(sum(in, each(shifted, exp)));
  return each(shifted, [&log_total](In x) { return either_zero(x - log_total); });
}

// Welford's updates round even where the sum is exact, unless all elements are equal.
Real running_mean_of(const Arithmetic& in, Lane lane) {
  Real mean = mean_of(in, lane);
  const auto is_the_mean = [&mean](In x) { return x.low == mean.low && x.high == mean.high; };
  if (!mean.is_finite() || std::ranges::all_of(lane, is_the_mean)) return mean;
  Wide size = 0;
  for (const Real& x : lane) size += x.magnitude();
  const Interval middle = Interval::exactly(mean.low / 2 + mean.high / 2);
  mean.include(in.rounded(widened_absolutely(middle, info(in.dtype).epsilon * size)));
  return mean;
}

std::vector<Real> layer_norm(const Arithmetic& in, Lane lane) {
  constexpr Wide kEpsilon = 1e-5L;
  const Real mean = running_mean_of(in, lane);
  const Real variance = squared_deviations(in, lane) / static_cast<Wide>(lane.size());
  const Real scale = loosened(1 / sqrt(variance + kEpsilon));
  return each(lane, [&](In x) {
    Real result = (x - mean) * scale;
    // Kernels fold the mean into a bias.
    result.include(x.detached() * scale.detached() - mean.detached() * scale.detached());
    return either_zero(result);
  });
}

std::vector<Real> normalize(const Arithmetic& in, Lane lane) {
  const Real length = max(loosened(sqrt(sum(in, each(lane, square)))), in(1e-12L));
  return each(lane, [&length](In x) { return either_zero(x / length); });
}

Value along(Call call, int axis, LaneMap map) {
  const Array x = call.operand(0);
  return Value::of(map_lanes(call, x, axis, x.shape[axis], call.dtype,
                             [&](Lane lane) { return map(call.in, lane); }));
}

Operator along_dim(std::string name, LaneMap map) {
  return {std::move(name), {kX, kDim}, kFloats, Result::kSame, [map](Call call) {
            return along(call, call.dim(1, call.raw(0).rank()), map);
          }};
}

// Slides a window over the axes after (batch, channel). `combine` gets the result's coordinates
// and, for each place in the window that is inside the input, its offset and input coordinates.
struct Tap {
  Shape offset;
  Shape at;
};

template <typename Combine>
Value slide(Call call, const Array& x, int64_t channels, const Shape& window, int64_t stride,
            int64_t padding, Combine combine) {
  require_modelled(x.rank() == window.size() + 2 && x.size() > 0 && size_of(window) > 0 &&
                       channels > 0 && stride > 0 && padding >= 0,
                   "a window over a tensor that is not a batch of channels");
  Shape shape = {x.shape[0], channels};
  for (size_t i = 0; i < window.size(); ++i) {
    const int64_t room = x.shape[i + 2] + 2 * padding - window[i];
    require_modelled(room >= 0, "a window larger than its input");
    shape.push_back(room / stride + 1);
  }
  Array result = call.result(shape);
  require_modelled(result.size() * size_of(window) * x.shape[1] <= kMaxElements, "too many taps");
  for (int64_t i = 0, size = result.size(); i < size; ++i) {
    const Shape origin = unravel(i, shape);
    std::vector<Tap> taps;
    for (int64_t j = 0; j < size_of(window); ++j) {
      Tap tap{unravel(j, window), origin};
      bool inside = true;
      for (size_t axis = 2; axis < shape.size(); ++axis) {
        tap.at[axis] = origin[axis] * stride - padding + tap.offset[axis - 2];
        inside &= tap.at[axis] >= 0 && tap.at[axis] < x.shape[axis];
      }
      if (inside) taps.push_back(std::move(tap));
    }
    result[i].real = combine(origin, taps);
  }
  return Value::of(std::move(result));
}

Operator convolution(std::string name, int spatial_rank) {
  const auto evaluate = [spatial_rank](Call call) {
    const Array x = call.operand(0);
    const Array weight = call.operand(1);
    require_modelled(
        x.rank() == spatial_rank + 2 && weight.rank() == x.rank() && weight.shape[1] == x.shape[1],
        "weights that do not fit the input");
    // Padding may be multiplied in as zeros or skipped, which differs for these.
    bool all_finite = true;
    for (int64_t i = 0; i < weight.size(); ++i) all_finite &= weight[i].real.is_finite();
    require_modelled(all_finite, "weights that are not finite");
    const auto combine = [&](const Shape& origin, std::vector<Tap>& taps) {
      std::vector<Real> terms;
      for (Tap& tap : taps) {
        tap.offset.insert(tap.offset.begin(), {origin[1], 0});
        for (int64_t channel = 0; channel < x.shape[1]; ++channel) {
          tap.at[1] = tap.offset[1] = channel;
          terms.push_back(call.in(x[ravel(tap.at, x.shape)].real) *
                          call.in(weight[ravel(tap.offset, weight.shape)].real));
        }
      }
      // Zeros of padding that were multiplied in spread a non-finite cotangent to every weight.
      const int64_t filter_size = weight.size() / weight.shape[0];
      const bool meets_padding = std::ssize(terms) < filter_size;
      for (int64_t i = 0; meets_padding && i < filter_size; ++i) {
        const Real factor = call.in(weight[origin[1] * filter_size + i].real);
        if (factor.is_tracked()) terms.push_back(0 * factor);
      }
      return sum(call.in, terms);
    };
    return slide(call, x, weight.shape[0], {weight.shape.begin() + 2, weight.shape.end()},
                 call.integer(2), call.integer(3), combine);
  };
  return {std::move(name),
          {kX,
           {"weight", Role::kWeight},
           {"stride", Role::kCount, Value::integer(1)},
           {"padding", Role::kCount, Value::integer(0)}},
          kFloats,
          Result::kSame,
          evaluate};
}

Operator pooling(std::string name, int spatial_rank, Real (*pool)(const Arithmetic&, Lane)) {
  const auto evaluate = [spatial_rank, pool](Call call) {
    const Array x = call.operand(0);
    const auto combine = [&](const Shape&, const std::vector<Tap>& taps) {
      std::vector<Real> window(taps.size());
      for (size_t i = 0; i < taps.size(); ++i)
        window[i] = call.in(x[ravel(taps[i].at, x.shape)].real);
      return pool(call.in, window);
    };
    return slide(call, x, x.rank() > 1 ? x.shape[1] : 0, Shape(spatial_rank, call.integer(1)),
                 call.integer(2), 0, combine);
  };
  return {std::move(name),
          {kX, {"size", Role::kCount}, {"stride", Role::kCount}},
          kFloats,
          Result::kSame,
          evaluate};
}

Real greatest(const Arithmetic&, Lane window) { return extreme_of(window, Extreme::kGreatest); }

Value mean_loss(Call call, const std::vector<Real>& losses) {
  require_modelled(!losses.empty(), "a loss of no elements");
  return Value::scalar(Container::kTensor, call.dtype, {either_zero(mean_of(call.in, losses))});
}

Operator loss(std::string name, Real (*of_pair)(In, In)) {
  return {std::move(name),
          {kX, {"target", Role::kMatching}},
          kFloats,
          Result::kSame,
          [of_pair](Call call) {
            const Array x = call.operand(0);
            const Array target = call.operand(1);
            require_modelled(x.shape == target.shape, "a target of another shape");
            std::vector<Real> losses(x.size());
            for (int64_t i = 0; i < x.size(); ++i)
              losses[i] = of_pair(call.in(x[i].real), call.in(target[i].real));
            return mean_loss(call, losses);
          }};
}

Real smooth_l1(In x, In target) {
  const Real distance = abs(x - target);
  return select(less(distance, (*x.in)(1)), 0.5L * square(distance), distance - 0.5L);
}

Real binary_cross_entropy_with_logits(In x, In target) {
  const Real result = (1 - target) * x + softplus(-x);
  if (!x.is_finite() || !target.is_finite()) return derived(x.in->undefined(), result, {});
  // The equal forms of this loss cancel terms as large as these.
  const Wide size = 1 + x.magnitude() * (1 + target.magnitude());
  return derived(x.in->rounded(widened_absolutely(result, 4 * info(x.in->dtype).epsilon * size)),
                 result, Interval::exactly(1));
}

Value cross_entropy(Call call) {
  const Array x = call.operand(0);
  require_modelled(x.rank() == 2 && x.size() > 0 && call.raw(1).shape == Shape{x.shape[0]},
                   "labels that are not one per row");
  const std::vector<int64_t> labels = call.indices(1, x.shape[1]);
  const Lanes rows(x.shape, 1);
  std::vector<Real> losses(rows.count());
  for (int64_t row = 0; row < rows.count(); ++row) {
    losses[row] = -log_softmax(call.in, rows.read(call.in, x, row))[labels[row]];
  }
  return mean_loss(call, losses);
}

}  // namespace

Rows neural_network_operators() {
  return {
      along_dim("softmax", softmax),
      along_dim("log_softmax", log_softmax),
      along_dim("normalize", normalize),
      {"layer_norm",
       {kX},
       kFloats,
       Result::kSame,
       [](Call call) { return along(call, normalize_dim(-1, call.raw(0).rank()), layer_norm); }},
      of_rank(3, convolution("conv1d", 1)),
      of_rank(4, convolution("conv2d", 2)),
      of_rank(3, pooling("max_pool1d", 1, greatest)),
      of_rank(4, pooling("max_pool2d", 2, greatest)),
      of_rank(3, pooling("avg_pool1d", 1, mean_of)),
      of_rank(4, pooling("avg_pool2d", 2, mean_of)),
      loss("mse_loss", [](In x, In target) { return square(x - target); }),
      loss("l1_loss", [](In x, In target) { return abs(x - target); }),
      loss("smooth_l1_loss", smooth_l1),
      loss("binary_cross_entropy_with_logits", binary_cross_entropy_with_logits),
      of_rank(2, {"cross_entropy",
                  {kX, {"labels", Role::kLabels}},
                  kFloats,
                  Result::kSame,
                  cross_entropy}),
  };
}

}  // namespace tensorsift
