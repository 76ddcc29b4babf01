// Operators that transform each row along one dim.
#include <algorithm>
#include <cmath>

#include "engine/core/narrow_float.h"
#include "engine/faults/kernels.h"
#include "engine/ops/rows.h"
#include "engine/ops/vector_math.h"
#include "engine/ops/views.h"

namespace tensorsift::engine {
namespace {

// An operator without a `dim` works along the last.
int64_t dim_of(Arguments arguments) { return arguments.size() > 1 ? int_at(arguments, 1) : -1; }

template <typename Function>
Tensors transform_rows(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const std::vector<bool> along = dim_mask({dim_of(arguments)}, x.rank());
  const Rows rows(x, along);
  const Tensor result = Tensor::zeros(results[0].dtype, x.shape());
  with_compute_type(x.dtype(), [&]<typename T>(T) {
    if constexpr (std::is_invocable_v<Function, std::span<T>, DType>) {
      std::vector<T> values = load<T>(rows.view);
      for (int64_t i = 0; i < rows.count && rows.length > 0; ++i) {
        Function{}(rows.row(values, i), x.dtype());
      }
      store(Rows(result, along).view, values);
    } else {
      fail_unsupported(x.dtype());
    }
  });
  return {result};
}

Operator along_dim_row(std::string_view name, Domain domain, DTypeRule rule,
                       Tensors (*kernel)(Arguments, const Metas&)) {
  return {.name = std::string(name),
          .parameters = {{"x", kTensor}, {"dim", kInt}},
          .infer = [domain, rule](Arguments arguments) -> Metas {
            const Tensor& x = tensor_at(arguments, 0);
            wrap_dim(dim_of(arguments), x.rank());
            domain.check(x.dtype());
            return {{rule(x.dtype()), x.shape()}};
          },
          .kernel = {kernel},
          .infers_unknown_extents = true};
}

template <typename Function>
Operator along_dim(std::string_view name, Domain domain, DTypeRule rule, Function) {
  return along_dim_row(name, domain, rule, transform_rows<Function>);
}

constexpr auto kCumulativeSum = []<typename T>(std::span<T> row, [[maybe_unused]] DType dtype) {
  T total{};
  for (T& value : row) {
    total = plus(total, value);
    if constexpr (Float<T>) {
      if (faults::kCumsumAccumulatesInHalf.is_on() && item_size(dtype) == 2) {
        total = Float16(double{total}).widen();
      }
    }
    value = total;
  }
};

constexpr auto kCumulativeProduct = []<typename T>(std::span<T> row, DType) {
  for (size_t i = 1; i < row.size(); ++i) row[i] = times(row[i - 1], row[i]);
};

constexpr auto kCumulativeMaximum = []<Real T>(std::span<T> row, DType) {
  for (size_t i = 1; i < row.size(); ++i) row[i] = maximum(row[i - 1], row[i]);
};

constexpr auto kCumulativeMinimum = []<Real T>(std::span<T> row, DType) {
  for (size_t i = 1; i < row.size(); ++i) row[i] = minimum(row[i - 1], row[i]);
};

constexpr auto kCumulativeLogSumExp = []<Float T>(std::span<T> row, DType) {
  auto total = wider(row[0]);
  for (T& value : row.subspan(1)) value = total = log_add_exp(total, wider(value));
};

// In the wider type: exp would magnify the rounding error of the shift.
constexpr auto kSoftmax = []<Float T>(std::span<T> row, DType) {
  const T greatest = greatest_of(row);
  const auto total = shifted_exp_sum(row, greatest);
  for (T& value : row) value = std::exp(wider(value) - greatest) / total;
};

constexpr auto kLogSoftmax = []<Float T>(std::span<T> row, DType) {
  const T greatest = greatest_of(row);
  const auto log_total = std::log(shifted_exp_sum(row, greatest));
  for (T& value : row) value = wider(value) - greatest - log_total;
};

constexpr auto kNormalize = []<Float T>(std::span<T> row, DType) {
  using Wide = decltype(wider(T{}));
  const Wide length = maximum<Wide>(std::sqrt(squared_distance(row, Wide{})), 1e-12);
  for (T& value : row) value /= length;
};

constexpr auto kLayerNorm = []<Float T>(std::span<T> row, DType) {
  const auto mean = wide_mean(row);
  const auto deviation = std::sqrt(squared_distance(row, mean) / row.size() + 1e-5);
  for (T& value : row) value = (value - mean) / deviation;
};

Metas infer_diff(Arguments arguments) {
  Meta result = tensor_at(arguments, 0).meta();
  if (result.shape.empty()) fail(ErrorKind::kRuntime, "expected at least one dim");
  int64_t& extent = result.shape[wrap_dim(dim_of(arguments), result.shape.size())];
  extent = std::max<int64_t>(extent - 1, 0);
  return {result};
}

Tensors diff(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const size_t dim = wrap_dim(dim_of(arguments), x.rank());
  const int64_t length = results[0].shape[dim];
  return dispatch(x.dtype(), [&]<typename T>(T) {
    std::vector<T> steps = load<T>(slab(x, dim, 1, length));
    const std::vector<T> earlier = load<T>(slab(x, dim, 0, length));
    for (size_t i = 0; i < steps.size(); ++i) steps[i] = minus(steps[i], earlier[i]);
    return make_tensor(results[0], steps);
  });
}

}  // namespace

void add_along_dim(Table& table) {
  add_with_in_place(table, along_dim("cumsum", kAnyDType, widen_integers, kCumulativeSum));
  add_with_in_place(table, along_dim("cumprod", kAnyDType, widen_integers, kCumulativeProduct));
  table.push_back(along_dim("cummax", kOrdered, same_dtype, kCumulativeMaximum));
  table.push_back(along_dim("cummin", kOrdered, same_dtype, kCumulativeMinimum));
  table.push_back(along_dim("logcumsumexp", kFloats, same_dtype, kCumulativeLogSumExp));
  table.push_back(along_dim("softmax", kFloats, same_dtype, kSoftmax));
  table.push_back(along_dim("log_softmax", kFloats, same_dtype, kLogSoftmax));
  table.push_back(along_dim("normalize", kFloats, same_dtype, kNormalize));
  table.push_back(along_dim("layer_norm", kFloats, same_dtype, kLayerNorm));
  table.back().parameters.pop_back();
  table.push_back({.name = "diff",
                   .parameters = {{"x", kTensor}, {"dim", kInt}},
                   .infer = infer_diff,
                   .kernel = {diff}});
}

}  // namespace tensorsift::engine
