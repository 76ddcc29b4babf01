// Operators that transform each row along one dim and keep the shape.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ops/arithmetic.h"
#include "engine/ops/family.h"
#include "engine/ops/rows.h"

namespace tensorsift::engine {
namespace {

template <typename Function>
Tensors transform_rows(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const std::vector<bool> along = dim_mask({int_at(arguments, 1)}, x.rank());
  const Rows rows(x, along);
  return dispatch(x.dtype(), [&]<typename T>(T)
                    requires std::is_invocable_v<Function, std::span<T>, Arguments>
                  {
                    std::vector<T> values = load<T>(rows.view);
                    for (int64_t i = 0; i < rows.count && rows.length > 0; ++i) {
                      Function{}(rows.row(values, i), arguments);
                    }
                    Tensor result = Tensor::zeros(results[0].dtype, x.shape());
                    store(Rows(result, along).view, values);
                    return result;
                  });
}

template <typename Function>
Operator along_dim(std::string_view name, Domain domain, DTypeRule rule, Function,
                   std::vector<Parameter> parameters = {}) {
  parameters.insert(parameters.begin(), {{"x", kTensor}, {"dim", kInt}});
  return {.name = std::string(name),
          .parameters = std::move(parameters),
          .infer = [domain, rule](Arguments arguments) -> Metas {
            const Tensor& x = tensor_at(arguments, 0);
            wrap_dim(int_at(arguments, 1), x.rank());
            domain.check(x.dtype());
            return {{rule(x.dtype()), x.shape()}};
          },
          .kernel = {transform_rows<Function>},
          .infers_unknown_extents = true};
}

constexpr auto kCumulativeSum = []<typename T>(std::span<T> row, Arguments) {
  T total{};
  for (T& value : row) value = total = plus(total, value);
};

// In the wider type: exp would magnify the rounding error of the shift.
constexpr auto kSoftmax = []<Float T>(std::span<T> row, Arguments) {
  const auto greatest = wider(std::accumulate(row.begin(), row.end(), row[0], maximum<T>));
  auto total = wider(T{});
  for (const T value : row) total += std::exp(value - greatest);
  for (T& value : row) value = static_cast<T>(std::exp(value - greatest) / total);
};

constexpr auto kSort = []<Real T>(std::span<T> row, Arguments arguments) {
  const bool descending = bool_at(arguments, 2);
  std::stable_sort(row.data(), row.data() + row.size(), [descending](T a, T b) {
    return descending ? sorts_before(b, a) : sorts_before(a, b);
  });
};

}  // namespace

void add_along_dim(Table& table) {
  table.push_back(along_dim("cumsum", kAnyDType, widen_integers, kCumulativeSum));
  table.push_back(along_dim("softmax", kFloats, same_dtype, kSoftmax));
  table.push_back(along_dim("sort", kOrdered, same_dtype, kSort, {{"descending", kBool, false}}));
}

}  // namespace tensorsift::engine
