#include "engine/ops/eigen.h"
#include "engine/ops/family.h"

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

Metas infer_matmul(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& y = tensor_at(arguments, 1);
  const Product product(x.shape(), y.shape());
  if (x.dtype() != y.dtype()) fail(ErrorKind::kRuntime, "operands must have the same dtype");
  kNumbers.check(x.dtype());
  Shape shape = product.batch;
  if (x.rank() > 1) shape.push_back(product.rows);
  if (y.rank() > 1) shape.push_back(product.columns);
  return {{x.dtype(), shape}};
}

template <typename T>
auto matrix_at(std::vector<T>& values, int64_t i, int64_t rows, int64_t columns) {
  using Matrix = Eigen::Matrix<Wrapping<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<Matrix>(wrapping_data(values.data()) + i * rows * columns, rows, columns);
}

Tensors matmul(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor& y = tensor_at(arguments, 1);
  const Product product(x.shape(), y.shape());
  const int64_t batches = element_count(product.batch);
  return dispatch(x.dtype(), [&]<typename T>(T) {
    std::vector<T> left = load<T>(product.batched(x));
    std::vector<T> right = load<T>(product.batched(y));
    std::vector<T> values(element_count(results[0].shape));
    for (int64_t i = 0; i < batches; ++i) {
      // Operands are small, and Eigen's blocked product takes far longer to compile.
      matrix_at(values, i, product.rows, product.columns) +=
          matrix_at(left, i, product.rows, product.depth)
              .lazyProduct(matrix_at(right, i, product.depth, product.columns));
    }
    return make_tensor(results[0], values);
  });
}

}  // namespace

void add_matmul(Table& table) {
  table.push_back({.name = "matmul",
                   .parameters = {{"x", kTensor}, {"y", kTensor}},
                   .infer = infer_matmul,
                   .kernel = {matmul}});
}

}  // namespace tensorsift::engine
