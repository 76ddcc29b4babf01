#include "engine/ops/paddle/families.h"

namespace tensorsift::engine {
namespace {

int64_t count_before(const Shape& shape, size_t dim) {
  return element_count({shape.begin(), shape.begin() + dim});
}

int64_t count_after(const Shape& shape, size_t dim) {
  return element_count({shape.begin() + dim + 1, shape.end()});
}

}  // namespace

double attribute_at(Arguments arguments, size_t i) {
  const Tensor scalar = as_tensor(arguments[i]);
  kOrdered.check(scalar.dtype());
  return load<double>(scalar)[0];
}

void check_int32_or_int64(DType dtype) {
  if (dtype != DType::kInt32 && dtype != DType::kInt64) fail_unsupported(dtype);
}

void check_index_vector(const Tensor& index) {
  check_index_dtype(index);
  if (index.rank() != 1) fail(ErrorKind::kValue, "expected a vector of integers");
}

std::vector<int64_t> load_positions(const Tensor& index, int64_t extent) {
  std::vector<int64_t> positions = load<int64_t>(index);
  for (const int64_t position : positions) checked_position(position, extent);
  return positions;
}

Tensor take_slices(const Tensor& x, size_t dim, const std::vector<int64_t>& positions) {
  Shape shape = x.shape();
  const int64_t run = count_after(shape, dim) * item_size(x.dtype());
  const std::vector<std::byte> source = x.to_bytes();
  std::vector<std::byte> taken;
  for (int64_t outer = 0, count = count_before(shape, dim); outer < count; ++outer) {
    for (const int64_t position : positions) {
      const auto start = source.begin() + (outer * shape[dim] + position) * run;
      taken.insert(taken.end(), start, start + run);
    }
  }
  shape[dim] = std::ssize(positions);
  return Tensor::from_bytes(x.dtype(), std::move(shape), taken);
}

std::vector<double> scatter_slices(const Tensor& source, size_t dim,
                                   const std::vector<int64_t>& positions, const Shape& shape) {
  const int64_t run = count_after(shape, dim);
  const std::vector<double> values = load<double>(source);
  std::vector<double> sums(element_count(shape));
  auto next = values.begin();
  for (int64_t outer = 0, count = count_before(shape, dim); outer < count; ++outer) {
    for (const int64_t position : positions) {
      for (int64_t i = 0; i < run; ++i) sums[(outer * shape[dim] + position) * run + i] += *next++;
    }
  }
  return sums;
}

}  // namespace tensorsift::engine
