// Operators that reduce some dims to one element.
#include <algorithm>
#include <numeric>

#include "engine/ops/eigen.h"
#include "engine/ops/family.h"
#include "engine/ops/rows.h"

namespace tensorsift::engine {
namespace {

struct Rule {
  ParameterKind dim_kind;
  Domain domain;
  DTypeRule result;
  bool needs_elements = false;
};

// No dim, or an empty list of them, reduces everything.
std::vector<bool> reduced_dims(Arguments arguments) {
  const size_t rank = tensor_at(arguments, 0).rank();
  if (const auto* dim = std::get_if<int64_t>(&arguments[1])) return dim_mask({*dim}, rank);
  if (is_none(arguments[1]) || ints_at(arguments, 1).empty()) return std::vector<bool>(rank, true);
  return dim_mask(ints_at(arguments, 1), rank);
}

Meta infer_reduction(const Rule& rule, Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  rule.domain.check(x.dtype());
  const std::vector<bool> reduced = reduced_dims(arguments);
  Shape shape;
  for (size_t dim = 0; dim < x.rank(); ++dim) {
    if (!reduced[dim]) {
      shape.push_back(x.shape()[dim]);
      continue;
    }
    if (rule.needs_elements && x.shape()[dim] == 0) {
      // PyTorch's amax and amin alone call it a RuntimeError when no dim was named.
      const bool unnamed = rule.dim_kind == kInts && is_none(arguments[1]);
      fail(unnamed ? ErrorKind::kRuntime : ErrorKind::kIndex, "cannot reduce an empty dim");
    }
    if (bool_at(arguments, 2)) shape.push_back(1);
  }
  return {rule.result(x.dtype()), shape};
}

template <typename Function>
Tensors reduce(Arguments arguments, const Metas& results) {
  const Rows rows(tensor_at(arguments, 0), reduced_dims(arguments));
  return dispatch(rows.view.dtype(), [&]<typename T>(T)
                    requires std::is_invocable_v<Function, std::span<T>>
                  {
                    std::vector<T> values = load<T>(rows.view);
                    std::vector<std::invoke_result_t<Function, std::span<T>>> reduced(rows.count);
                    for (int64_t i = 0; i < rows.count; ++i) {
                      reduced[i] = Function{}(rows.row(values, i));
                    }
                    return make_tensor(results[0], reduced);
                  });
}

Operator reduction_row(std::string_view name, Rule rule,
                       Tensors (*kernel)(Arguments, const Metas&)) {
  return {.name = std::string(name),
          .parameters = {{"x", kTensor}, {"dim", rule.dim_kind, None{}}, {"keepdim", kBool, false}},
          .infer = [rule](Arguments arguments) { return Metas{infer_reduction(rule, arguments)}; },
          .kernel = {kernel},
          .infers_unknown_extents = true};
}

template <typename Function>
Operator reduction(std::string_view name, Rule rule, Function) {
  return reduction_row(name, rule, reduce<Function>);
}

// Sums start from +0, so that one of negative zeros is +0.
constexpr auto kSum = []<typename T>(std::span<T> row) {
  return plus(T{}, static_cast<T>(as_array(row).sum()));
};

constexpr auto kMean = []<Inexact T>(std::span<T> row) {
  return kSum(row) / static_cast<Eigen::NumTraits<T>::Real>(row.size());
};

constexpr auto kProduct = []<typename T>(std::span<T> row) {
  return std::accumulate(row.begin(), row.end(), T(1), times<T>);
};

// The first NaN if there is one, otherwise the first extreme.
template <typename Compare>
constexpr auto kExtremeIndex = []<Real T>(std::span<T> row) {
  int64_t best = 0;
  for (int64_t i = 1; i < row.size() && !is_nan(row[best]); ++i) {
    if (is_nan(row[i]) || Compare{}(row[i], row[best])) best = i;
  }
  return best;
};

}  // namespace

void add_reductions(Table& table) {
  const Rule extreme{kInts, kOrdered, same_dtype, true};
  const Rule extreme_index{kInt, kRealNumbers, always_int64, true};
  const Rule truth{kInt, kAnyDType, always_bool};
  table.insert(table.end(),
               {
                   reduction("sum", {kInts, kAnyDType, widen_integers}, kSum),
                   reduction("mean", {kInts, kFloatsAndComplex, same_dtype}, kMean),
                   reduction("prod", {kInt, kAnyDType, widen_integers}, kProduct),
                   reduction("amax", extreme,
                             []<Real T>(std::span<T> row) {
                               return std::accumulate(row.begin(), row.end(), row[0], maximum<T>);
                             }),
                   reduction("amin", extreme,
                             []<Real T>(std::span<T> row) {
                               return std::accumulate(row.begin(), row.end(), row[0], minimum<T>);
                             }),
                   reduction("argmax", extreme_index, kExtremeIndex<std::greater<>>),
                   reduction("argmin", extreme_index, kExtremeIndex<std::less<>>),
                   reduction("any", truth,
                             []<typename T>(std::span<T> row) -> int64_t {
                               return std::ranges::count(row, T{}) < row.size();
                             }),
                   reduction("all", truth,
                             []<typename T>(std::span<T> row) -> int64_t {
                               return std::ranges::count(row, T{}) == 0;
                             }),
               });
}

}  // namespace tensorsift::engine
