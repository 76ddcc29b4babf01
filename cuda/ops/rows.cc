// Operators that work on rows: reductions, pooling, losses, normalizations, scans and products.
#include "engine/ops/rows.h"

#include <bit>

#include "cuda/ops/families.h"
#include "engine/faults/device.h"
#include "engine/ops/paddle/families.h"
#include "engine/ops/views.h"

namespace tensorsift::cuda {
namespace {

using engine::dim_mask, engine::named_dims, engine::Rows;

// At least two elements for each thread, which halves the barriers of short rows.
Grid block_per_row(const Rows& rows) {
  const uint64_t threads = std::clamp<int64_t>(rows.length / 2, 1, kMostThreads);
  return {rows.count, static_cast<int>(std::bit_floor(threads))};
}

std::vector<bool> all_dims(const Tensor& x) { return std::vector<bool>(x.rank(), true); }

Tensor reduce(Statistic statistic, const Tensor& x, const std::vector<bool>& dims, const Meta& meta,
              double order = 2) {
  const Rows rows(x, dims);
  Tensor result = zeros(meta);
  launch(Reduce{input(rows.view), output(result), rows.length, statistic, order},
         block_per_row(rows));
  return result;
}

Tensor normalize(Normalization normalization, const Tensor& x, int64_t dim, DType dtype) {
  const std::vector<bool> along = dim_mask({dim}, x.rank());
  const Rows rows(x, along);
  Tensor result = zeros({dtype, x.shape()});
  if (x.numel() == 0) return result;
  launch(Normalize{input(rows.view), output(Rows(result, along).view), rows.length, normalization},
         block_per_row(rows));
  return result;
}

// One statistic for each result.
DeviceKernel reduction(std::initializer_list<Statistic> statistics) {
  return {[statistics = std::vector(statistics)](Arguments arguments, const Metas& results) {
    const Tensor& x = tensor_at(arguments, 0);
    Tensors reduced;
    reduced.reserve(results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      reduced.push_back(reduce(statistics[i], x, named_dims(x, arguments[1]), results[i]));
    }
    return reduced;
  }};
}

Tensors p_norm(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const std::vector<bool> dims = bool_at(arguments, 5) ? all_dims(x) : named_dims(x, arguments[2]);
  return {reduce(Statistic::kNorm, x, dims, results[0], engine::attribute_at(arguments, 1))};
}

Tensors frobenius_norm(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const std::vector<bool> dims =
      bool_at(arguments, 3) ? all_dims(x) : dim_mask(ints_at(arguments, 1), x.rank());
  return {reduce(Statistic::kNorm, x, dims, results[0])};
}

Tensors trace(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const int64_t length = std::ranges::min(x.shape());
  const Tensor diagonal = x.view({{length}, {x.strides()[0] + x.strides()[1]}, x.offset()});
  return {reduce(Statistic::kSum, diagonal, {true}, results[0])};
}

DeviceKernel pooling(Statistic statistic) {
  return {[statistic](Arguments arguments, const Metas& results) -> Tensors {
    const Tensor& x = tensor_at(arguments, 0);
    engine::Layout windows = x.layout();
    for (size_t dim = 2; dim < x.rank(); ++dim) {
      unfold_dim(windows, dim, int_at(arguments, 1), int_at(arguments, 2));
    }
    std::vector<bool> within_window(x.rank(), false);
    within_window.resize(windows.shape.size(), true);
    return {reduce(statistic, x.view(std::move(windows)), within_window, results[0])};
  }};
}

Tensor mean_of(const Tensor& terms, const Meta& result) {
  return reduce(Statistic::kMean, terms, all_dims(terms), result);
}

DeviceKernel loss(Function error) {
  return {[error](Arguments arguments, const Metas& results) -> Tensors {
    const Meta terms{DType::kFloat64, tensor_at(arguments, 0).shape()};
    return {mean_of(map(error, {arguments[0], arguments[1]}, terms.dtype, terms), results[0])};
  }};
}

Tensors cross_entropy(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& labels = tensor_at(arguments, 1);
  check_positions(labels, x.shape()[1]);
  const Tensor chances = normalize(Normalization::kLogSoftmax, x, 1, DType::kFloat64);
  const Tensor picked = gather(chances, 1, reshaped(labels, {labels.numel(), 1}));
  return {mean_of(map("neg"_fn, {picked}, picked.dtype(), picked.meta()), results[0])};
}

DeviceKernel normalizing(Normalization normalization) {
  return {[normalization](Arguments arguments, const Metas& results) -> Tensors {
    const int64_t dim = arguments.size() > 1 ? int_at(arguments, 1) : -1;
    return {normalize(normalization, tensor_at(arguments, 0), dim, results[0].dtype)};
  }};
}

DeviceKernel scanning(Fold fold) {
  return {[fold](Arguments arguments, const Metas& results) -> Tensors {
    return {scan(fold, tensor_at(arguments, 0), int_at(arguments, 1), results[0].dtype)};
  }};
}

int64_t parts_of(int64_t length, int64_t part) { return (length + part - 1) / part; }

}  // namespace

Tensor scan(Fold fold, const Tensor& x, int64_t dim, DType dtype) {
  const std::vector<bool> along = dim_mask({dim}, x.rank());
  const Rows rows(x, along);
  Tensor result = zeros({dtype, x.shape()});
  if (x.numel() == 0) return result;
  const int64_t per_thread = parts_of(rows.length, kMostThreads);
  const int threads = parts_of(rows.length, per_thread);
  // One warp tends to keep in step by itself, so the simulated device must not show the fault
  // there.
  const bool misses_barrier = engine::faults::kScanMissesBarrier.is_on() && threads > kWarp;
  launch(Scan{input(rows.view), output(Rows(result, along).view), rows.length, per_thread, fold,
              !misses_barrier},
         {rows.count, threads});
  return result;
}

Tensor multiply(const Tensor& left, const Tensor& right, const engine::ProductSizes& sizes,
                const Meta& result) {
  const auto [count, rows, depth, columns] = sizes;
  const int tile = std::clamp<int64_t>(std::min(rows, columns), 4, Multiply::kLargestTile);
  Tensor product = zeros(result);
  launch(Multiply{input(left), input(right), output(product), rows, depth, columns, tile},
         {count * parts_of(rows, tile) * parts_of(columns, tile), tile * tile});
  return product;
}

void add_rows(Kernels& kernels) {
  using enum Statistic;
  kernels.insert({
      {"sum", reduction({kSum})},
      {"nansum", reduction({kNanSum})},
      {"mean", reduction({kMean})},
      {"prod", reduction({kProduct})},
      {"var", reduction({kVariance})},
      {"std", reduction({kDeviation})},
      {"norm", reduction({kNorm})},
      {"logsumexp", reduction({kLogSumExp})},
      {"count_nonzero", reduction({kCountNonzero})},
      {"any", reduction({kCountNonzero})},
      {"all", reduction({kAll})},
      {"amax", reduction({kGreatest})},
      {"amin", reduction({kLeast})},
      {"argmax", reduction({kGreatestIndex})},
      {"argmin", reduction({kLeastIndex})},
      {"max_with_index", reduction({kGreatest, kGreatestIndex})},
      {"min_with_index", reduction({kLeast, kLeastIndex})},
      {"p_norm", {p_norm}},
      {"frobenius_norm", {frobenius_norm}},
      {"trace", {trace}},
      {"max_pool1d", pooling(kGreatest)},
      {"max_pool2d", pooling(kGreatest)},
      {"avg_pool1d", pooling(kMean)},
      {"avg_pool2d", pooling(kMean)},
      {"mse_loss", loss("squared_error"_fn)},
      {"l1_loss", loss("absolute_error"_fn)},
      {"smooth_l1_loss", loss("smooth_error"_fn)},
      {"binary_cross_entropy_with_logits", loss("logistic_error"_fn)},
      {"cross_entropy", {cross_entropy, Placement::Kind::kComposed}},
      {"softmax", normalizing(Normalization::kSoftmax)},
      {"log_softmax", normalizing(Normalization::kLogSoftmax)},
      {"normalize", normalizing(Normalization::kUnitLength)},
      {"layer_norm", normalizing(Normalization::kLayerNorm)},
      {"cumsum", scanning(Fold::kSum)},
      {"cumprod", scanning(Fold::kProduct)},
      {"cummax", scanning(Fold::kGreatest)},
      {"cummin", scanning(Fold::kLeast)},
      {"logcumsumexp", scanning(Fold::kLogSumExp)},
  });
}

}  // namespace tensorsift::cuda
