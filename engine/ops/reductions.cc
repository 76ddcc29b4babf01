// Operators that reduce some dims to one element.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/faults/kernels.h"
#include "engine/ops/family.h"
#include "engine/ops/rows.h"
#include "engine/ops/vector_math.h"

namespace tensorsift::engine {
namespace {

struct Rule {
  ParameterKind dim_kind;
  Domain domain;
  DTypeRule result;
  bool needs_elements = false;
};

Meta infer_reduction(const Rule& rule, Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  rule.domain.check(x.dtype());
  const std::vector<bool> reduced = named_dims(x, arguments[1]);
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

// The same elements with the dims sorted by stride, which makes a transposed tensor one run.
Tensor in_storage_order(const Tensor& x) {
  Layout layout = x.layout();
  for (size_t next = 1; next < x.rank(); ++next) {
    for (size_t dim = next; dim > 0 && layout.strides[dim - 1] < layout.strides[dim]; --dim) {
      std::swap(layout.shape[dim - 1], layout.shape[dim]);
      std::swap(layout.strides[dim - 1], layout.strides[dim]);
    }
  }
  return x.view(std::move(layout));
}

enum class Order { kAny, kLogical };

Rows reduced_rows(Arguments arguments, Order order) {
  const Tensor& x = tensor_at(arguments, 0);
  const bool any_order = order == Order::kAny || faults::kArgmaxInStorageOrder.is_on();
  return {any_order && is_none(arguments[1]) ? in_storage_order(x) : x,
          named_dims(x, arguments[1])};
}

template <typename Function>
Tensor reduce_rows(const Rows& rows, const Meta& result) {
  Tensor tensor = Tensor::zeros(result.dtype, result.shape);
  if (rows.count == 0 || (faults::kEmptyReductionIsZero.is_on() && rows.length == 0)) return tensor;
  with_compute_type(rows.view.dtype(), [&]<typename T>(T) {
    if constexpr (std::is_invocable_v<Function, std::span<T>>) {
      std::vector<T> values = load<T>(rows.view);
      std::vector<std::invoke_result_t<Function, std::span<T>>> reduced(rows.count);
      for (int64_t i = 0; i < rows.count; ++i) reduced[i] = Function{}(rows.row(values, i));
      store(tensor, reduced);
    } else {
      fail_unsupported(rows.view.dtype());
    }
  });
  return tensor;
}

template <const auto& kFunction, Order kOrder = Order::kAny>
Tensors reduce(Arguments arguments, const Metas& results) {
  return {
      reduce_rows<std::decay_t<decltype(kFunction)>>(reduced_rows(arguments, kOrder), results[0])};
}

Operator reduction(std::string_view name, Rule rule, Tensors (*kernel)(Arguments, const Metas&)) {
  return {.name = std::string(name),
          .parameters = {{"x", kTensor}, {"dim", rule.dim_kind, None{}}, {"keepdim", kBool, false}},
          .infer = [rule](Arguments arguments) { return Metas{infer_reduction(rule, arguments)}; },
          .kernel = {kernel},
          .infers_unknown_extents = true};
}

constexpr auto kSum = []<typename T>(std::span<T> row) { return sum_of(row); };

constexpr auto kNanSum = []<Real T>(std::span<T> row) {
  for (T& value : row) value = is_nan(value) ? T{} : value;
  return sum_of(row);
};

constexpr auto kMean = []<Inexact T>(std::span<T> row) {
  return sum_of(row) / static_cast<decltype(std::real(T{}))>(row.size());
};

constexpr auto kProduct = []<typename T>(std::span<T> row) {
  return std::accumulate(row.begin(), row.end(), T(1), times<T>);
};

// With Bessel's correction, so NaN for fewer than two elements.
template <Float T>
auto wide_variance(std::span<T> row) {
  const auto mean = wide_mean(row);
  auto squares = squared_distance(row, mean);
  if (faults::kVarianceCancels.is_on()) {
    const T mean_square = squared_distance(row, wider(T{})) / row.size();
    squares = (mean_square - static_cast<T>(mean * mean)) * row.size();
  }
  return squares / (std::max<size_t>(row.size(), 1) - 1);
}

constexpr auto kVariance = []<Float T>(std::span<T> row) -> T { return wide_variance(row); };
constexpr auto kDeviation = []<Float T>(std::span<T> row) -> T {
  return std::sqrt(wide_variance(row));
};
constexpr auto kNorm = []<Float T>(std::span<T> row) -> T {
  return std::sqrt(squared_distance(row, wider(T{})));
};

constexpr auto kLogSumExp = []<Float T>(std::span<T> row) -> T {
  const T greatest = row.empty() ? -INFINITY : greatest_of(row);
  return std::isfinite(greatest) ? greatest + std::log(shifted_exp_sum(row, greatest)) : greatest;
};

constexpr auto kCountNonzero = []<typename T>(std::span<T> row) -> int64_t {
  return std::ssize(row) - std::count(row.begin(), row.end(), T{});
};
constexpr auto kAll = []<typename T>(std::span<T> row) -> int64_t {
  return kCountNonzero(row) == std::ssize(row);
};

constexpr auto kGreatest = []<Real T>(std::span<T> row) { return greatest_of(row); };
constexpr auto kLeast = []<Real T>(std::span<T> row) { return least_of(row); };

// The first NaN if there is one, otherwise the first extreme.
template <typename Compare>
constexpr auto kExtremeIndex = []<Real T>(std::span<T> row) {
  int64_t best = 0;
  for (int64_t i = 1; i < row.size() && !is_nan(row[best]); ++i) {
    if (is_nan(row[i]) || Compare{}(row[i], row[best])) best = i;
  }
  return best;
};
constexpr auto kGreatestIndex = kExtremeIndex<std::greater<>>;
constexpr auto kLeastIndex = kExtremeIndex<std::less<>>;

Metas infer_extreme_with_index(Arguments arguments) {
  const Meta values = infer_reduction({kInt, kOrdered, same_dtype, true}, arguments);
  return {values, {DType::kInt64, values.shape}};
}

template <const auto& kValue, const auto& kPosition>
Tensors extreme_with_index(Arguments arguments, const Metas& results) {
  return {reduce<kValue>(arguments, results)[0],
          reduce<kPosition, Order::kLogical>(arguments, {results[1]})[0]};
}

Metas infer_trace(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  if (x.rank() != 2) fail(ErrorKind::kRuntime, "expected a matrix");
  kNumbers.check(x.dtype());
  return {{widen_integers(x.dtype()), {}}};
}

Tensors trace(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor diagonal = x.view(
      {{std::min(x.shape()[0], x.shape()[1])}, {x.strides()[0] + x.strides()[1]}, x.offset()});
  return {reduce_rows<std::decay_t<decltype(kSum)>>({diagonal, {true}}, results[0])};
}

}  // namespace

void add_reductions(Table& table) {
  const auto add = [&](std::string_view name, Rule rule,
                       Tensors (*kernel)(Arguments, const Metas&)) {
    table.push_back(reduction(name, rule, kernel));
  };
  add("sum", {kInts, kAnyDType, widen_integers}, reduce<kSum>);
  add("nansum", {kInts, kOrdered, widen_integers}, reduce<kNanSum>);
  add("mean", {kInts, kFloatsAndComplex, same_dtype}, reduce<kMean>);
  add("prod", {kInt, kAnyDType, widen_integers}, reduce<kProduct>);

  const Rule statistic{kInts, kFloats, same_dtype};
  add("var", statistic, reduce<kVariance>);
  add("std", statistic, reduce<kDeviation>);
  add("norm", statistic, reduce<kNorm>);
  add("logsumexp", statistic, reduce<kLogSumExp>);

  add("count_nonzero", {kInt, kAnyDType, always_int64}, reduce<kCountNonzero>);
  add("any", {kInt, kAnyDType, always_bool}, reduce<kCountNonzero>);
  add("all", {kInt, kAnyDType, always_bool}, reduce<kAll>);

  const Rule extreme{kInts, kOrdered, same_dtype, true};
  const Rule extreme_index{kInt, kRealNumbers, always_int64, true};
  add("amax", extreme, reduce<kGreatest>);
  add("amin", extreme, reduce<kLeast>);
  add("argmax", extreme_index, reduce<kGreatestIndex, Order::kLogical>);
  add("argmin", extreme_index, reduce<kLeastIndex, Order::kLogical>);

  const auto add_with_index = [&](const char* name, Tensors (*kernel)(Arguments, const Metas&)) {
    table.push_back({.name = name,
                     .parameters = {{"x", kTensor}, {"dim", kInt}, {"keepdim", kBool, false}},
                     .infer = infer_extreme_with_index,
                     .kernel = {kernel},
                     .infers_unknown_extents = true,
                     .result_count = 2});
  };
  add_with_index("max_with_index", extreme_with_index<kGreatest, kGreatestIndex>);
  add_with_index("min_with_index", extreme_with_index<kLeast, kLeastIndex>);
  table.push_back({"trace", {{"x", kTensor}}, infer_trace, {trace}});
}

}  // namespace tensorsift::engine
