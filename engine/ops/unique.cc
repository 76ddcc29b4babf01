// `unique` gives the distinct values and, for each element, its position among them. `unique_all`
// can compare whole slices, and also says where each first occurs and how often. The two zeros are
// one value, and every NaN is a value of its own.
#include <algorithm>
#include <map>
#include <numeric>

#include "engine/ops/arithmetic.h"
#include "engine/ops/paddle/families.h"
#include "engine/ops/rows.h"

namespace tensorsift::engine {
namespace {

Metas infer_unique(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  kOrdered.check(x.dtype());
  return {{x.dtype(), {kUnknownExtent}}, {DType::kInt64, x.shape()}};
}

// Numbers the distinct values in the order in which they are visited.
Tensors distinct_values(const Tensor& x, bool visit_sorted) {
  Tensor inverse = Tensor::zeros(DType::kInt64, x.shape());
  Tensors results = dispatch(x.dtype(), [&]<Real T>(T) {
    const std::vector<T> values = load<T>(x);
    std::vector<size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    if (visit_sorted) {
      std::stable_sort(order.begin(), order.end(),
                       [&](size_t a, size_t b) { return sorts_before(values[a], values[b]); });
    }
    std::vector<T> distinct;
    std::vector<int64_t> positions(values.size());
    std::map<T, int64_t> seen;
    for (const size_t i : order) {
      const int64_t next = distinct.size();
      positions[i] = is_nan(values[i]) ? next : seen.try_emplace(values[i], next).first->second;
      if (positions[i] == next) distinct.push_back(values[i]);
    }
    store(inverse, positions);
    return make_tensor({x.dtype(), {std::ssize(distinct)}}, distinct);
  });
  results.push_back(std::move(inverse));
  return results;
}

template <bool kSorted>
Tensors unique(Arguments arguments, const Metas&) {
  return distinct_values(tensor_at(arguments, 0), kSorted);
}

const Kernel* choose_unique_kernel(Arguments arguments) {
  static const Kernel first_appearance{unique<false>, "unique_raw", true};
  return bool_at(arguments, 1) ? nullptr : &first_appearance;
}

Metas infer_unique_all(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Meta indices{std::get<DType>(arguments[2]), {kUnknownExtent}};
  kOrdered.check(x.dtype());
  check_int32_or_int64(indices.dtype);
  if (is_none(arguments[1])) {
    return {{x.dtype(), {kUnknownExtent}}, indices, {indices.dtype, {x.numel()}}, indices};
  }
  if (x.rank() == 0) fail(ErrorKind::kValue, "a 0-d tensor has no slices");
  Meta values = x.meta();
  const int64_t extent =
      std::exchange(values.shape[wrap_dim(int_at(arguments, 1), x.rank())], kUnknownExtent);
  return {values, indices, {indices.dtype, {extent}}, indices};
}

Tensors unique_all(Arguments arguments, const Metas& results) {
  Tensor x = tensor_at(arguments, 0);
  if (is_none(arguments[1])) x = Tensor::from_bytes(x.dtype(), {x.numel()}, x.to_bytes());
  const size_t dim = is_none(arguments[1]) ? 0 : wrap_dim(int_at(arguments, 1), x.rank());
  std::vector<bool> within_slice(x.rank(), true);
  within_slice[dim] = false;
  const Rows slices(x, within_slice);
  std::vector<int64_t> firsts, inverse(slices.count), counts;
  Tensors outputs = dispatch(x.dtype(), [&]<Real T>(T) {
    std::vector<T> values = load<T>(slices.view);
    std::vector<int64_t> order(slices.count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
      return std::ranges::lexicographical_compare(slices.row(values, a), slices.row(values, b),
                                                  sorts_before<T>);
    });
    for (const int64_t i : order) {
      if (firsts.empty() ||
          !std::ranges::equal(slices.row(values, i), slices.row(values, firsts.back()))) {
        firsts.push_back(i);
        counts.push_back(0);
      }
      inverse[i] = std::ssize(firsts) - 1;
      ++counts.back();
    }
    return take_slices(x, dim, firsts);
  });
  for (const auto* indices : {&firsts, &inverse, &counts}) {
    outputs.push_back(make_tensor({results[1].dtype, {std::ssize(*indices)}}, *indices));
  }
  return outputs;
}

}  // namespace

void add_unique(Table& table) {
  table.push_back({.name = "unique",
                   .parameters = {{"x", kTensor}, {"is_sorted", kBool, true}},
                   .infer = infer_unique,
                   .kernel = {unique<true>},
                   .choose_kernel = choose_unique_kernel,
                   .infers_unknown_extents = true,
                   .result_count = 2});
  table.push_back(
      {.name = "unique_all",
       .parameters = {{"x", kTensor}, {"axis", kInt, None{}}, {"dtype", kDType, DType::kInt64}},
       .infer = infer_unique_all,
       .kernel = {unique_all},
       .result_count = 4});
}

}  // namespace tensorsift::engine
