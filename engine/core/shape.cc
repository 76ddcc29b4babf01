#include "engine/core/shape.h"

#include <algorithm>

#include "engine/core/error.h"

namespace tensorsift::engine {
namespace {

constexpr int64_t kMaxElements = int64_t{1} << 40;

}  // namespace

int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  bool empty = false;
  for (const int64_t extent : shape) {
    if (extent < 0) fail(ErrorKind::kRuntime, "negative extent");
    if (extent == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(count, extent, &count) || count > kMaxElements) {
      fail(ErrorKind::kRuntime, "shape " + format_shape(shape) + " is too large");
    }
  }
  return empty ? 0 : count;
}

Strides contiguous_strides(const Shape& shape) {
  Strides strides(shape.size());
  int64_t stride = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    strides[dim] = stride;
    stride *= std::max<int64_t>(shape[dim], 1);
  }
  return strides;
}

Shape broadcast(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const size_t skipped = result.size() - shorter.size();
  for (size_t dim = 0; dim < shorter.size(); ++dim) {
    int64_t& extent = result[skipped + dim];
    const int64_t other = shorter[dim];
    if (other == extent || other == 1) continue;
    if (extent == 1 || extent == kUnknownExtent) {
      extent = other;
    } else if (other != kUnknownExtent) {
      fail(ErrorKind::kRuntime,
           "shapes " + format_shape(a) + " and " + format_shape(b) + " do not broadcast");
    }
  }
  return result;
}

void check_broadcasts_to(const Shape& from, const Shape& to) {
  if (broadcast(from, to) != to) {
    fail(ErrorKind::kRuntime,
         "shape " + format_shape(from) + " does not broadcast to " + format_shape(to));
  }
}

size_t wrap_dim(int64_t dim, size_t rank) {
  const auto limit = std::max<int64_t>(rank, 1);
  if (dim < -limit || dim >= limit) {
    fail(ErrorKind::kIndex,
         "dim " + std::to_string(dim) + " is out of range for rank " + std::to_string(rank));
  }
  return dim < 0 ? dim + limit : dim;
}

std::vector<bool> dim_mask(const Ints& dims, size_t rank) {
  std::vector<bool> mask(std::max<size_t>(rank, 1));
  for (const int64_t dim : dims) {
    const size_t wrapped = wrap_dim(dim, rank);
    if (mask[wrapped]) fail(ErrorKind::kRuntime, "a dim is listed twice");
    mask[wrapped] = true;
  }
  mask.resize(rank);
  return mask;
}

std::string format_shape(const Shape& shape) {
  std::string text = "[";
  for (const int64_t extent : shape) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(extent);
  }
  return text + "]";
}

}  // namespace tensorsift::engine
