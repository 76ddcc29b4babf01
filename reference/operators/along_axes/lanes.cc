#include "reference/operators/along_axes/lanes.h"

#include <algorithm>

namespace tensorsift {
namespace {

std::vector<bool> only_axis(size_t rank, int axis) {
  std::vector<bool> along(rank);
  along[axis] = true;
  return along;
}

}  // namespace

Lanes::Lanes(const Shape& shape, std::vector<bool> along)
    : shape_(shape), along_(std::move(along)) {
  const Shape strides = contiguous_strides(shape);
  Array reordered;
  for (bool inner : {false, true}) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (along_[axis] != inner) continue;
      reordered.shape.push_back(shape[axis]);
      reordered.strides.push_back(strides[axis]);
      (inner ? length_ : count_) *= shape[axis];
    }
  }
  order_ = reordered.positions();
}

Lanes::Lanes(const Shape& shape, int axis) : Lanes(shape, only_axis(shape.size(), axis)) {}

std::vector<Real> Lanes::read(const Arithmetic& in, const Array& array, int64_t lane) const {
  std::vector<Real> values(length_);
  for (int64_t step = 0; step < length_; ++step) values[step] = in(array[index(lane, step)].real);
  return values;
}

std::vector<Complex> Lanes::read_complex(const Arithmetic& in, const Array& array,
                                         int64_t lane) const {
  std::vector<Complex> values;
  values.reserve(length_);
  for (int64_t step = 0; step < length_; ++step) values.emplace_back(in, array[index(lane, step)]);
  return values;
}

Shape Lanes::reduced_shape(bool keep_dims) const {
  Shape shape;
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    if (!along_[axis] || keep_dims) shape.push_back(along_[axis] ? 1 : shape_[axis]);
  }
  return shape;
}

Array map_lanes(const Invocation& call, const Array& x, int axis, int64_t length, DType dtype,
                const std::function<std::vector<Real>(Lane)>& map) {
  Shape shape = x.shape;
  shape[axis] = length;
  Array result = Array::zeros(dtype, shape);
  const Lanes from(x.shape, axis);
  const Lanes to(shape, axis);
  for (int64_t lane = 0; length > 0 && lane < from.count(); ++lane) {
    const std::vector<Real> values = map(from.read(call.in, x, lane));
    for (int64_t step = 0; step < length; ++step) result[to.index(lane, step)].real = values[step];
  }
  return result;
}

Real extreme_of(Lane lane, Extreme extreme) {
  require_modelled(!lane.empty(), "an extreme of no elements");
  Real result = lane[0];
  for (const Real& x : lane.subspan(1)) {
    result = extreme == Extreme::kGreatest ? max(result, x) : min(result, x);
  }
  return result;
}

Interval positions_of(Lane lane, const Interval& found) {
  Interval positions = Interval::none();
  for (size_t i = 0; i < lane.size(); ++i) {
    if ((lane[i].may_be_nan && found.may_be_nan) || equal(lane[i], found).high != 0) {
      positions.include(i);
    }
  }
  return positions;
}

Real mean_of(const Arithmetic& in, Lane lane) {
  const auto count = static_cast<Wide>(lane.size());
  Real mean = sum(in, lane) / count;
  if (lane.empty()) return mean;
  // Each term may be scaled first.
  mean.include(sum(in, each(lane, [count](In x) { return x.detached() / count; })));
  return mean;
}

Real squared_deviations(const Arithmetic& in, Lane lane) {
  const Real mean = mean_of(in, lane);
  const std::vector<Real> squares = each(lane, [&mean](In x) { return square(x - mean); });
  const Real total = sum(in, squares);
  if (!total.is_finite()) return derived(in.undefined(), total, {});
  // Welford's method errs by n * epsilon * |x| * |x - mean|, in norms (Chan, Golub and LeVeque).
  Wide norm = 0;
  for (const Real& x : lane) norm += x.magnitude() * x.magnitude();
  // It also squares the elements themselves, and frameworks allow such a step to overflow.
  if (4 * norm > info(in.dtype).highest && in.dtype != DType::kFloat16)
    return derived(in.undefined(), total, {});
  const Wide error = lane.size() * info(in.dtype).epsilon * std::sqrt(norm * total.high);
  Interval spread = widened_absolutely(total, error);
  spread.low = std::max<Wide>(spread.low, 0);
  return derived(in.rounded(spread), total, Interval::exactly(1));
}

Real log_sum_exp(const Arithmetic& in, Lane lane) {
  const Real peak = extreme_of(lane, Extreme::kGreatest).detached();
  if (!peak.is_finite()) {
    // The infinite or NaN peak is the result, and leaves no gradient defined.
    const Real result = peak.is_point() ? peak : in.undefined();
    return derived(result, sum(in, lane), Interval::anything());
  }
  return either_zero(peak + log(sum(in, each(lane, [&peak](In x) { return exp(x - peak); }))));
}

}  // namespace tensorsift
