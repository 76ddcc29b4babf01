// Paddle's vector and Frobenius norms. Their gradients have formulas of their own, with an epsilon.
#include <algorithm>

#include "reference/operators/along_axes/lanes.h"

namespace tensorsift {
namespace {

using Call = const Invocation&;

constexpr Wide kFrobeniusEpsilon = 1e-12L;

// `norm` sees the magnitudes of a lane. `slope` sees one of them and the norm, and gives the
// derivative with respect to that magnitude.
template <typename Norm, typename Slope>
Value norms(Call call, const std::vector<bool>& axes, bool keep_dims, Norm norm, Slope slope) {
  const Array x = call.operand(0);
  const Lanes lanes(x.shape, axes);
  Array result = call.result(lanes.reduced_shape(keep_dims));
  for (int64_t i = 0; i < lanes.count(); ++i) {
    const std::vector<Real> lane = lanes.read(call.in, x, i);
    const std::vector<Real> sizes = each(lane, [](In element) { return abs(element.detached()); });
    const Real length = norm(sizes);
    Interval& stored = result[i].real = either_zero(length);
    if (std::ranges::none_of(lane, &Real::is_tracked)) continue;
    call.in.tape->track(stored, call.dtype);
    for (size_t j = 0; j < lane.size(); ++j) {
      const Interval sign = {lane[j].low > 0 ? 1.0L : -1.0L, lane[j].high < 0 ? -1.0L : 1.0L};
      if (lane[j].is_tracked())
        call.in.tape->depend(lane[j], exact_product(sign, slope(sizes[j], length)));
    }
  }
  return Value::of(std::move(result));
}

Value p_norm(Call call) {
  const int rank = call.raw(0).rank();
  std::vector<bool> axes(rank, call.flag(5));
  if (!call.flag(5)) axes[call.dim(2, rank)] = true;
  const Real order = call.number(1);
  const Real epsilon = call.number(3);
  require_modelled(!order.may_be_nan, "a norm of order NaN");
  const auto reduce = [&](auto norm, auto slope) {
    return norms(call, axes, call.flag(4), norm, slope);
  };
  if (!order.may_be_nonzero()) {
    const auto nonzero = [&](In size) { return call.in(is_nonzero(size)); };
    return reduce([&](Lane sizes) { return sum(call.in, each(sizes, nonzero)); },
                  [](In, In) { return Interval{}; });
  }
  if (std::isinf(order.magnitude())) {
    const Extreme extreme = order.low > 0 ? Extreme::kGreatest : Extreme::kLeast;
    return reduce([extreme](Lane sizes) { return extreme_of(sizes, extreme); }, equal);
  }
  const auto power = [&order](In size) { return pow(size, order); };
  return reduce(
      [&](Lane sizes) { return abs(pow(abs(sum(call.in, each(sizes, power))), 1 / order)); },
      [&](In size, In norm) { return pow(size, order - 1) / (pow(norm, order - 1) + epsilon); });
}

Value frobenius_norm(Call call) {
  require_modelled(call.given(1), "a norm over no axes");
  const int rank = call.raw(0).rank();
  const std::vector<bool> axes = call.flag(3) ? std::vector<bool>(rank, true) : call.dims(1, rank);
  return norms(
      call, axes, call.flag(2),
      [&](Lane sizes) { return loosened(sqrt(abs(sum(call.in, each(sizes, square))))); },
      [](In size, In norm) { return size / (norm + kFrobeniusEpsilon); });
}

}  // namespace

Rows norm_operators() {
  return {
      {"p_norm",
       {kX,
        {"porder", Role::kOrder, Value::real(2)},
        {"axis", Role::kDim, Value::integer(-1)},
        {"epsilon", Role::kPositive, Value::real(1e-12)},
        kKeepDim,
        {"asvector", Role::kFlag, Value::boolean(false)}},
       kFloats,
       Result::kSame,
       p_norm},
      {"frobenius_norm",
       {kX, {"dim", Role::kDims}, kKeepDim, {"reduce_all", Role::kFlag, Value::boolean(false)}},
       kFloats,
       Result::kSame,
       frobenius_norm},
  };
}

}  // namespace tensorsift
