// Operators that order or match elements. NaN sorts last, and ties fall in any order.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "reference/operators/along_axes/lanes.h"

namespace tensorsift {
namespace {

constexpr int64_t kMostTies = 1 << 22;

// With NaN after every number.
bool sorts_before(Wide a, Wide b) { return std::isnan(b) ? !std::isnan(a) : a < b; }

// The same order, without a test for NaN in each comparison.
void sort_ends(std::vector<Wide>& ends) {
  const auto nans = std::ranges::partition(ends, [](Wide end) { return !std::isnan(end); });
  std::sort(ends.begin(), nans.begin());
}

// The k-th smallest lies between the k-th smallest lower end and the k-th smallest upper end.
std::vector<Real> order_statistics(const Arithmetic& in, Lane lane) {
  std::vector<Wide> lows;
  std::vector<Wide> highs;
  // Denormals that compare as zero tie, and are passed on as they are.
  Interval like_zero = Interval::none();
  for (const Real& x : lane) {
    lows.push_back(x.point());
    highs.push_back(x.may_be_nan ? kNaN : x.high);
    if (in.flushes_denormals && is_negligible(x)) like_zero.include(x);
  }
  const bool are_points = lows == highs;
  sort_ends(lows);
  if (are_points) {
    highs = lows;
  } else {
    sort_ends(highs);
  }
  std::vector<Real> sorted(lane.size());
  for (size_t k = 0; k < lane.size(); ++k) {
    Interval range = Interval::exactly(lows[k]);
    range.include(highs[k]);
    if (range.may_be_nan && range.has_numbers) range.include(kInfinity);
    if (range.may_be_zero()) range.include(like_zero);
    sorted[k] = either_zero(in(range));
  }
  return sorted;
}

// The hull of the positions from which each sorted value may come. Both ends of those values rise,
// so an element may land in one run of places, and among the NaNs.
std::vector<Interval> sources_of(Lane lane, Lane sorted) {
  const auto first_place = [&sorted](const auto& is_before) -> int64_t {
    return std::ranges::partition_point(sorted, is_before) - sorted.begin();
  };
  const int64_t first_nan = first_place([](In y) { return !y.may_be_nan; });
  std::vector<Interval> sources(sorted.size(), Interval::none());
  // From either end of the lane, only the first element to reach a place can widen its hull.
  for (const bool backwards : {false, true}) {
    // Each place links to a later one, unless nothing has reached it yet.
    std::vector<int64_t> links(sorted.size() + 1);
    std::iota(links.begin(), links.end(), 0);
    const auto next_open = [&links](int64_t place) {
      while (links[place] != place) place = links[place] = links[links[place]];
      return place;
    };
    for (size_t step = 0; step < lane.size(); ++step) {
      const size_t position = backwards ? lane.size() - 1 - step : step;
      const auto reach = [&](int64_t begin, int64_t end) {
        for (int64_t place = next_open(begin); place < end; place = next_open(place)) {
          sources[place].include(position);
          links[place] = place + 1;
        }
      };
      const Real& x = lane[position];
      if (x.may_be_nan) reach(first_nan, std::ssize(sorted));
      if (!x.has_numbers) continue;
      reach(first_place([&x](In y) { return y.has_numbers && y.high < x.low; }),
            first_place([&x](In y) { return y.has_numbers && y.low <= x.high; }));
    }
  }
  return sources;
}

// Among ties, any share of a place's gradient may go to any of them.
void note_derivatives(Lane lane, std::span<Real> sorted) {
  const std::vector<Interval> sources = sources_of(lane, sorted);
  int64_t candidates = 0;
  for (const Interval& span : sources) candidates += span.high - span.low + 1;
  require_modelled(candidates <= kMostTies, "the gradient of a long sort with many ties");
  for (size_t k = 0; k < sorted.size(); ++k) {
    const Lane between = lane.subspan(sources[k].low, sources[k].high - sources[k].low + 1);
    Real& value = sorted[k];
    for (const Real& x : between) {
      if (x.is_tracked() && positions_of({&x, 1}, value).has_numbers)
        value = derived(value, value, Interval::exactly(1), x, truth(!sources[k].is_point(), true));
    }
  }
}

// Places [first, first + count) of each sorted lane, as values or as their original positions.
Array sorted_part(const Invocation& call, int axis, bool descending, int64_t first, int64_t count,
                  bool as_positions) {
  const Array x = call.operand(0);
  return map_lanes(call, x, axis, count, as_positions ? DType::kInt64 : call.dtype, [&](Lane lane) {
    std::vector<Real> sorted = order_statistics(call.in, lane);
    if (std::ranges::any_of(lane, &Real::is_tracked)) note_derivatives(lane, sorted);
    if (as_positions) {
      std::ranges::transform(sources_of(lane, sorted), sorted.begin(),
                             [](const Interval& sources) { return Real{sources}; });
    }
    if (descending) std::ranges::reverse(sorted);
    return std::vector(sorted.begin() + first, sorted.begin() + first + count);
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
  std::map<Wide, int64_t> places;
  x.for_each([&](const Element& element) {
    const Wide value = comparable(call.in(element.real));
    if (places.emplace(value, 0).second) values.push_back(value);
  });
  if (call.flag(1)) std::ranges::sort(values);
  for (size_t i = 0; i < values.size(); ++i) places[values[i]] = i;
  Array distinct = call.result({static_cast<int64_t>(values.size())});
  for (size_t i = 0; i < values.size(); ++i) distinct[i].real = either_zero(call.in(values[i]));
  Array inverse = Array::zeros(DType::kInt64, x.shape);
  for (int64_t i = 0; i < x.size(); ++i) {
    inverse[i].real = Interval::exactly(places[x[i].real.low]);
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
  const auto is_one_number = [](In y) { return !y.may_be_nan && y.low == y.high; };
  std::set<Wide> certain;
  // For each lower end, the highest upper end of the members that start there or earlier.
  std::map<Wide, Wide> reach;
  members.for_each([&](const Element& element) {
    const Real member = call.in(element.real);
    if (!member.has_numbers) return;
    if (is_one_number(member)) certain.insert(member.low);
    Wide& high = reach.emplace(member.low, member.high).first->second;
    high = std::max(high, member.high);
  });
  for (Wide highest = -kInfinity; auto& [low, high] : reach)
    high = highest = std::max(highest, high);
  Array result = call.result(x.shape);
  for (int64_t i = 0; i < x.size(); ++i) {
    const Real value = call.in(x[i].real);
    const auto beyond = reach.upper_bound(value.high);
    result[i].real = truth(
        !is_one_number(value) || !certain.contains(value.low),
        value.has_numbers && beyond != reach.begin() && std::prev(beyond)->second >= value.low);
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
