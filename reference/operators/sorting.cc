// Operators that order or match elements. NaN sorts last, and ties fall in any order.
#include <algorithm>
#include <map>
#include <numeric>

#include "reference/operators/lanes.h"

namespace tensorsift {
namespace {

// With NaN after every number.
bool sorts_before(Wide a, Wide b) { return std::isnan(b) ? !std::isnan(a) : a < b; }

// The k-th smallest lies between the k-th smallest lower end and the k-th smallest upper end.
std::vector<Real> order_statistics(Lane lane, bool descending) {
  std::vector<Wide> lows;
  std::vector<Wide> highs;
  for (const Real& x : lane) {
    lows.push_back(x.point());
    highs.push_back(x.may_be_nan ? kNaN : x.high);
  }
  std::ranges::sort(lows, sorts_before);
  std::ranges::sort(highs, sorts_before);
  std::vector<Real> sorted;
  for (size_t k = 0; k < lane.size(); ++k) {
    Interval range = Interval::exactly(lows[k]);
    range.include(highs[k]);
    if (range.may_be_nan && range.has_numbers) range.include(kInfinity);
    // Denormals that compare as zero tie, and are passed on as they are.
    for (const Real& x : lane) {
      if (x.in->flushes_denormals && range.may_be_zero() && is_negligible(x)) range.include(x);
    }
    Real value = either_zero((*lane[k].in)(range));
    const Interval sources = positions_of(lane, value);
    for (const Real& x : lane.subspan(sources.low, sources.high - sources.low + 1)) {
      if (x.is_tracked() && positions_of({&x, 1}, value).has_numbers) {
        value = derived(value, value, Interval::exactly(1), x, truth(!sources.is_point(), true));
      }
    }
    sorted.push_back(value);
  }
  if (descending) std::ranges::reverse(sorted);
  return sorted;
}

// Places [first, first + count) of each sorted lane, as values or as their original positions.
Array sorted_part(const Invocation& call, int axis, bool descending, int64_t first, int64_t count,
                  bool as_positions) {
  const Array x = call.operand(0);
  require_modelled(x.shape[axis] <= 2048, "a sort of more than 2048 elements");
  return map_lanes(call, x, axis, count, as_positions ? DType::kInt64 : call.dtype, [&](Lane lane) {
    const std::vector<Real> sorted = order_statistics(lane, descending);
    return each(Lane(sorted).subspan(first, count),
                [&](In value) { return as_positions ? Real{positions_of(lane, value)} : value; });
  });
}

Value sort(const Invocation& call, bool as_positions) {
  const int axis = call.dim(1, call.raw(0).rank());
  return Value::of(sorted_part(call, axis, call.flag(2), 0, call.raw(0).shape[axis], as_positions));
}

// Ties keep their order, in either direction. Ranges leave open what ties.
Value stable_positions(const Invocation& call) {
  const Array x = call.operand(0);
  if (call.in.flushes_denormals || !std::ranges::all_of(x.storage->elements, &Element::is_point))
    return sort(call, true);
  const int axis = call.dim(1, x.rank());
  const bool descending = call.flag(2);
  return Value::of(map_lanes(call, x, axis, x.shape[axis], DType::kInt64, [&](Lane lane) {
    std::multimap<Wide, int64_t, std::function<bool(Wide, Wide)>> order(
        [descending](Wide a, Wide b) {
          return descending ? sorts_before(b, a) : sorts_before(a, b);
        });
    for (int64_t i = 0; i < std::ssize(lane); ++i) order.emplace(lane[i].point(), i);
    std::vector<Real> positions;
    positions.reserve(order.size());
    for (const auto& [value, position] : order) positions.push_back({Interval::exactly(position)});
    return positions;
  }));
}

Value top_k(const Invocation& call) {
  const int axis = call.dim(2, call.raw(0).rank());
  const int64_t k = call.integer(1);
  require_modelled(k > 0, "the top zero elements");
  raise_unless(k <= call.raw(0).shape[axis], "k is larger than the axis");
  return Value::tuple({Value::of(sorted_part(call, axis, call.flag(3), 0, k, false)),
                       Value::of(sorted_part(call, axis, call.flag(3), 0, k, true))});
}

Value kth_value(const Invocation& call) {
  const int axis = call.dim(2, call.raw(0).rank());
  const int64_t k = call.integer(1);
  require_modelled(k > 0 && k <= call.raw(0).shape[axis], "k outside the axis");
  Array result = sorted_part(call, axis, false, k - 1, 1, false);
  result.shape.erase(result.shape.begin() + axis);
  result.strides = contiguous_strides(result.shape);
  return Value::of(std::move(result));
}

Wide comparable(const Real& element) {
  require_modelled(!element.may_be_nan, "whether NaNs are distinct");
  if (element.low != element.high) throw Undecided("which elements are distinct");
  return element.low;
}

Value unique(const Invocation& call) {
  const Array x = call.operand(0);
  require_modelled(x.rank() > 0, "the distinct elements of a 0-d tensor");
  std::vector<Wide> values;
  for (int64_t i = 0; i < x.size(); ++i) {
    const Wide element = comparable(call.in(x[i].real));
    if (std::ranges::find(values, element) == values.end()) values.push_back(element);
  }
  if (call.flag(1)) std::ranges::sort(values);
  Array distinct = call.result({static_cast<int64_t>(values.size())});
  for (size_t i = 0; i < values.size(); ++i) distinct[i].real = either_zero(call.in(values[i]));
  Array inverse = Array::zeros(DType::kInt64, x.shape);
  for (int64_t i = 0; i < x.size(); ++i) {
    inverse[i].real = Interval::exactly(std::ranges::find(values, x[i].real.low) - values.begin());
  }
  require_modelled(call.in.tape == nullptr, "a gradient through unique");
  return Value::tuple({Value::of(std::move(distinct)), Value::of(std::move(inverse))});
}

// The distinct slices in ascending order, their first positions, the inverse, and the counts.
Value unique_all(const Invocation& call) {
  Array x = call.operand(0);
  const DType index_dtype = call.arguments[2].dtype;
  require_modelled(index_dtype == DType::kInt32 || index_dtype == DType::kInt64,
                   "indices of another dtype");
  require_modelled(call.in.tape == nullptr, "a gradient through unique");
  if (!call.given(1)) x.shape = {x.size()};
  const int axis = call.given(1) ? call.dim(1, x.rank()) : 0;
  std::vector<bool> within_slice(x.rank(), true);
  within_slice[axis] = false;
  const Lanes slices(x.shape, within_slice);
  std::map<std::vector<Wide>, Shape> occurrences;
  for (int64_t i = 0; i < slices.count(); ++i) {
    std::vector<Wide> slice;
    for (const Real& element : slices.read(call.in, x, i)) slice.push_back(comparable(element));
    occurrences[slice].push_back(i);
  }
  const int64_t count = x.shape[axis] = std::ssize(occurrences);
  const Lanes kept(x.shape, within_slice);
  const Array values = call.result(x.shape);
  const Array firsts = Array::zeros(index_dtype, {count});
  const Array inverse = Array::zeros(index_dtype, {slices.count()});
  const Array counts = Array::zeros(index_dtype, {count});
  for (int64_t i = 0; const auto& [slice, positions] : occurrences) {
    for (size_t j = 0; j < slice.size(); ++j)
      values[kept.index(i, j)].real = either_zero(call.in(slice[j]));
    for (int64_t position : positions) inverse[position].real = Interval::exactly(i);
    firsts[i].real = Interval::exactly(positions[0]);
    counts[i++].real = Interval::exactly(positions.size());
  }
  return Value::tuple(
      {Value::of(values), Value::of(firsts), Value::of(inverse), Value::of(counts)});
}

Value is_in(const Invocation& call) {
  const Array x = call.operand(0);
  const Array members = call.operand(1);
  Array result = call.result(x.shape);
  for (int64_t i = 0; i < x.size(); ++i) {
    for (int64_t j = 0; j < members.size(); ++j) {
      result[i].real = either(result[i].real, equal(call.in(x[i].real), call.in(members[j].real)));
    }
  }
  return Value::of(std::move(result));
}

}  // namespace

Rows sorting_operators() {
  using enum Result;
  const Parameter last_dim = {"dim", Role::kDim, Value::integer(-1)};
  const Parameter k = {"k", Role::kCount};
  const std::vector<Parameter> ordering = {
      kX, last_dim, {"descending", Role::kFlag, Value::boolean(false)}};
  return {
      {"sort", ordering, kReals, kSame, [](const Invocation& call) { return sort(call, false); }},
      {"argsort", ordering, kReals, kIndex,
       [](const Invocation& call) { return sort(call, true); }},
      {"stable_argsort", ordering, kReals, kIndex, stable_positions},
      {"topk",
       {kX, k, last_dim, {"largest", Role::kFlag, Value::boolean(true)}},
       kSignedReals,
       kSame,
       top_k},
      {"kthvalue", {kX, k, last_dim}, kSignedReals, kSame, kth_value},
      {"isin", kPeers, kSignedReals, kBool, is_in},
      {.name = "unique",
       .parameters = {kX, {"is_sorted", Role::kFlag, Value::boolean(true)}},
       .accepts = kReals,
       .result = kSame,
       .evaluate = unique,
       .shape_depends_on_data = true},
      {.name = "unique_all",
       .parameters = {kX, {"axis", Role::kDim, Value{}}, {"dtype", Role::kIndexDType}},
       .accepts = kReals,
       .result = kSame,
       .evaluate = unique_all,
       .shape_depends_on_data = true},
  };
}

}  // namespace tensorsift
