// Losses, each averaged over its elements or rows.
#include <cmath>

#include "engine/ops/family.h"
#include "engine/ops/vector_math.h"

namespace tensorsift::engine {
namespace {

constexpr auto kSquaredError = []<Float T>(T x, T target) { return (x - target) * (x - target); };
constexpr auto kAbsoluteError = []<Float T>(T x, T target) { return std::abs(x - target); };

constexpr auto kSmoothAbsoluteError = []<Float T>(T x, T target) {
  const T error = std::abs(x - target);
  return error < 1 ? error * error / 2 : error - T(0.5);
};

constexpr auto kBinaryCrossEntropy = []<Float T>(T logit, T target) {
  return log_add_exp(-logit, T{}) + (1 - target) * logit;
};

Metas infer_loss(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& target = tensor_at(arguments, 1);
  if (x.shape() != target.shape()) fail(ErrorKind::kRuntime, "the target must have the same shape");
  check_same_dtype(x, target);
  kFloats.check(x.dtype());
  return {{x.dtype(), {}}};
}

template <typename Loss>
Tensors mean_loss(Arguments arguments, const Metas& results) {
  return dispatch(results[0].dtype, [&]<Float T>(T) {
    const std::vector<T> x = load<T>(tensor_at(arguments, 0));
    const std::vector<T> target = load<T>(tensor_at(arguments, 1));
    auto total = wider(T{});
    for (size_t i = 0; i < x.size(); ++i) total += Loss{}(wider(x[i]), wider(target[i]));
    return make_tensor<T>(results[0], {static_cast<T>(total / x.size())});
  });
}

Metas infer_cross_entropy(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& labels = tensor_at(arguments, 1);
  if (x.rank() != 2 || labels.shape() != Shape{x.shape()[0]}) {
    fail(ErrorKind::kRuntime, "expected a matrix, and one label for each row");
  }
  check_index_dtype(labels);
  kFloats.check(x.dtype());
  return {{x.dtype(), {}}};
}

Tensors cross_entropy(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const std::vector<int64_t> labels = load<int64_t>(tensor_at(arguments, 1));
  const int64_t classes = x.shape()[1];
  return dispatch(x.dtype(), [&]<Float T>(T) {
    std::vector<T> logits = load<T>(x);
    auto total = wider(T{});
    for (size_t i = 0; i < labels.size(); ++i) {
      const std::span<T> row = std::span(logits).subspan(i * classes, classes);
      const T labelled = row[checked_position(labels[i], classes)];
      const T greatest = greatest_of(row);
      total += std::log(shifted_exp_sum(row, greatest)) - (wider(labelled) - greatest);
    }
    return make_tensor<T>(results[0], {static_cast<T>(total / labels.size())});
  });
}

}  // namespace

void add_losses(Table& table) {
  const std::vector<Parameter> paired = {{"x", kTensor}, {"target", kTensor}};
  const auto add = [&]<typename Loss>(const char* name, Loss) {
    table.push_back({name, paired, infer_loss, {mean_loss<Loss>}});
  };
  add("mse_loss", kSquaredError);
  add("l1_loss", kAbsoluteError);
  add("smooth_l1_loss", kSmoothAbsoluteError);
  add("binary_cross_entropy_with_logits", kBinaryCrossEntropy);
  table.push_back({.name = "cross_entropy",
                   .parameters = {{"x", kTensor}, {"labels", kTensor}},
                   .infer = infer_cross_entropy,
                   .kernel = {cross_entropy},
                   .fails_on_data = always});
}

}  // namespace tensorsift::engine
