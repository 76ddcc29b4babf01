// Sums of products.
#include "engine/ops/matmul.h"

#include "engine/core/device_backend.h"
#include "engine/ops/eigen.h"
#include "engine/ops/rows.h"
#include "engine/ops/views.h"

namespace tensorsift::engine {
namespace {

// A vector is a matrix of one row on the left, and of one column on the right.
struct Product {
  Product(const Shape& x, const Shape& y) {
    if (x.empty() || y.empty()) fail(ErrorKind::kRuntime, "operands need at least one dim");
    depth = x.back();
    if (x.size() > 1) rows = x[x.size() - 2];
    if (y.size() > 1) columns = y.back();
    if (depth != y[y.size() > 1 ? y.size() - 2 : 0]) {
      fail(ErrorKind::kRuntime, "cannot multiply " + format_shape(x) + " by " + format_shape(y));
    }
    batch = broadcast(batch_of(x), batch_of(y));
  }

  static Shape batch_of(const Shape& shape) {
    return {shape.begin(), shape.end() - std::min<int64_t>(shape.size(), 2)};
  }

  // The operand with its batch dims broadcast.
  Tensor batched(const Tensor& operand) const {
    Shape shape = batch;
    const Shape& own = operand.shape();
    shape.insert(shape.end(), own.begin() + batch_of(own).size(), own.end());
    return operand.broadcast_to(shape);
  }

  Shape batch;
  int64_t rows = 1;
  int64_t depth = 1;
  int64_t columns = 1;
};

Metas infer_product(const Tensor& x, const Shape& y_shape, const Tensor& y) {
  const Product product(x.shape(), y_shape);
  check_same_dtype(x, y);
  kNumbers.check(x.dtype());
  Shape shape = product.batch;
  if (x.rank() > 1) shape.push_back(product.rows);
  if (y_shape.size() > 1) shape.push_back(product.columns);
  return {{x.dtype(), shape}};
}

template <typename T>
auto matrix_at(std::vector<T>& values, int64_t i, int64_t rows, int64_t columns) {
  using Matrix = Eigen::Matrix<Wrapping<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<Matrix>(wrapping_data(values.data()) + i * rows * columns, rows, columns);
}

Metas infer_matmul(Arguments arguments) {
  const Tensor& y = tensor_at(arguments, 1);
  return infer_product(tensor_at(arguments, 0), y.shape(), y);
}

Tensors matmul(Arguments arguments, const Metas& results) {
  return {matrix_product(tensor_at(arguments, 0), tensor_at(arguments, 1), results[0])};
}

void check_vectors(Arguments arguments) {
  if (tensor_at(arguments, 0).rank() != 1 || tensor_at(arguments, 1).rank() != 1) {
    fail(ErrorKind::kRuntime, "expected two vectors");
  }
}

Metas infer_dot(Arguments arguments) {
  check_vectors(arguments);
  return infer_matmul(arguments);
}

Metas infer_outer(Arguments arguments) {
  check_vectors(arguments);
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& y = tensor_at(arguments, 1);
  check_same_dtype(x, y);
  return {{x.dtype(), {x.numel(), y.numel()}}};
}

Tensors outer(Arguments arguments, const Metas& results) {
  const Shape& shape = results[0].shape;
  return {matrix_product(reshaped(tensor_at(arguments, 0), {shape[0], 1}),
                         reshaped(tensor_at(arguments, 1), {1, shape[1]}), results[0])};
}

Metas infer_linear(Arguments arguments) {
  const Tensor& weight = tensor_at(arguments, 1);
  if (weight.rank() != 2) fail(ErrorKind::kRuntime, "the weight must be a matrix");
  return infer_product(tensor_at(arguments, 0), {weight.shape()[1], weight.shape()[0]}, weight);
}

Tensors linear(Arguments arguments, const Metas& results) {
  const Tensor& weight = tensor_at(arguments, 1);
  return {matrix_product(tensor_at(arguments, 0), Rows(weight, {true, false}).view, results[0])};
}

}  // namespace

Tensor matrix_product(const Tensor& x, const Tensor& y, const Meta& result) {
  const Product product(x.shape(), y.shape());
  const int64_t batches = element_count(product.batch);
  if (DeviceBackend* device = running_device()) {
    return device->matrix_product(product.batched(x), product.batched(y),
                                  {batches, product.rows, product.depth, product.columns}, result);
  }
  return with_compute_type(x.dtype(), [&]<typename T>(T) {
    std::vector<T> left = load<T>(product.batched(x));
    std::vector<T> right = load<T>(product.batched(y));
    std::vector<T> values(element_count(result.shape));
    // Eigen would offset the null data of an empty factor.
    for (int64_t i = 0; i < batches && !left.empty() && !right.empty(); ++i) {
      // Operands are small, and Eigen's blocked product takes far longer to compile.
      matrix_at(values, i, product.rows, product.columns) +=
          matrix_at(left, i, product.rows, product.depth)
              .lazyProduct(matrix_at(right, i, product.depth, product.columns));
    }
    return make_tensor(result, values);
  });
}

void add_matmul(Table& table) {
  const std::vector<Parameter> factors = {{"x", kTensor}, {"y", kTensor}};
  table.push_back({"matmul", factors, infer_matmul, {matmul}});
  table.push_back({"dot", factors, infer_dot, {matmul}});
  table.push_back({"outer", factors, infer_outer, {outer}});
  table.push_back({"linear", {factors[0], {"weight", kTensor}}, infer_linear, {linear}});
}

}  // namespace tensorsift::engine
