// Convolution and pooling, over tensors of [batch, channels, spatial dims...].
#include "engine/ops/matmul.h"
#include "engine/ops/rows.h"
#include "engine/ops/vector_math.h"
#include "engine/ops/views.h"

namespace tensorsift::engine {
namespace {

constexpr size_t kFirstSpatial = 2;

void check_input(const Tensor& x, size_t spatial_rank) {
  if (x.rank() != kFirstSpatial + spatial_rank) {
    fail(ErrorKind::kRuntime, "expected " + std::to_string(kFirstSpatial + spatial_rank) +
                                  " dims, not " + format_shape(x.shape()));
  }
  kFloats.check(x.dtype());
}

// [batch, channels, places of the window..., places within it...]
Layout windows_of(Layout layout, const Shape& window, int64_t stride) {
  if (element_count(window) == 0) fail(ErrorKind::kRuntime, "the window is empty");
  for (size_t i = 0; i < window.size(); ++i) {
    unfold_dim(layout, kFirstSpatial + i, window[i], stride);
  }
  return layout;
}

Shape window_of(const Tensor& weight) {
  return {weight.shape().begin() + kFirstSpatial, weight.shape().end()};
}

Shape padded_shape(const Tensor& x, int64_t padding) {
  Shape shape = x.shape();
  for (size_t dim = kFirstSpatial; dim < shape.size(); ++dim) {
    shape[dim] += element_count({2, padding});
  }
  return shape;
}

template <size_t kSpatialRank>
Metas infer_convolution(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& weight = tensor_at(arguments, 1);
  check_input(x, kSpatialRank);
  check_input(weight, kSpatialRank);
  check_same_dtype(x, weight);
  if (x.shape()[1] != weight.shape()[1]) fail(ErrorKind::kRuntime, "the channels differ");
  const Layout padded{padded_shape(x, int_at(arguments, 3)), Strides(x.rank())};
  Shape shape = windows_of(padded, window_of(weight), int_at(arguments, 2)).shape;
  shape.resize(x.rank());
  shape[1] = weight.shape()[0];
  return {{x.dtype(), shape}};
}

// Each window becomes a column, so that the filters apply as one matrix product.
Tensors convolve(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& weight = tensor_at(arguments, 1);
  const int64_t padding = int_at(arguments, 3);
  const Tensor padded = Tensor::zeros(x.dtype(), padded_shape(x, padding));
  const Tensor windows =
      padded.view(windows_of(padded.layout(), window_of(weight), int_at(arguments, 2)));
  Tensor interior = padded;
  std::vector<bool> places(windows.rank());
  for (size_t dim = kFirstSpatial; dim < x.rank(); ++dim) {
    interior = slab(interior, dim, padding, x.shape()[dim]);
    places[dim] = true;
  }
  assign(interior, x);
  const Rows columns(windows, places);
  const int64_t taps = x.shape()[1] * element_count(window_of(weight));
  return {matrix_product(reshaped(weight, {weight.shape()[0], taps}),
                         reshaped(columns.view, {x.shape()[0], taps, columns.length}), results[0])};
}

Layout pooled_windows(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  return windows_of(x.layout(), Shape(x.rank() - kFirstSpatial, int_at(arguments, 1)),
                    int_at(arguments, 2));
}

template <size_t kSpatialRank>
Metas infer_pool(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  check_input(x, kSpatialRank);
  Shape shape = pooled_windows(arguments).shape;
  shape.resize(x.rank());
  return {{x.dtype(), shape}};
}

template <bool kAverage>
Tensors pool(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  return dispatch(x.dtype(), [&]<Float T>(T) {
    std::vector<T> windows = load<T>(x.view(pooled_windows(arguments)));
    std::vector<T> pooled(element_count(results[0].shape));
    for (size_t i = 0; i < pooled.size(); ++i) {
      const size_t size = windows.size() / pooled.size();
      const std::span<T> window(&windows[i * size], size);
      pooled[i] = kAverage ? sum_of(window) / size : greatest_of(window);
    }
    return make_tensor(results[0], pooled);
  });
}

}  // namespace

void add_windows(Table& table) {
  const Parameter x{"x", kTensor};
  const std::vector<Parameter> filtered = {
      x, {"weight", kTensor}, {"stride", kInt, int64_t{1}}, {"padding", kInt, int64_t{0}}};
  table.push_back({"conv1d", filtered, infer_convolution<1>, {convolve}});
  table.push_back({"conv2d", filtered, infer_convolution<2>, {convolve}});
  const std::vector<Parameter> pooled = {x, {"size", kInt}, {"stride", kInt}};
  table.push_back({"max_pool1d", pooled, infer_pool<1>, {pool<false>}});
  table.push_back({"max_pool2d", pooled, infer_pool<2>, {pool<false>}});
  table.push_back({"avg_pool1d", pooled, infer_pool<1>, {pool<true>}});
  table.push_back({"avg_pool2d", pooled, infer_pool<2>, {pool<true>}});
}

}  // namespace tensorsift::engine
