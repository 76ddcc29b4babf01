// `unique` gives the distinct values and, for each element, its position among them. The two zeros
// are one value, and every NaN is a value of its own.
#include <algorithm>
#include <map>
#include <numeric>

#include "engine/ops/arithmetic.h"
#include "engine/ops/family.h"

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
  static const Kernel first_appearance{unique<false>, "unique_raw"};
  return bool_at(arguments, 1) ? nullptr : &first_appearance;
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
}

}  // namespace tensorsift::engine
