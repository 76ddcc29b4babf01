#include "reference/language/array.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "reference/language/errors.h"

namespace tensorsift {

std::string_view name_of(Container container) {
  constexpr std::array<std::string_view, 4> kNames = {"tensor", "ndarray", "numpy", "python"};
  return kNames[static_cast<int>(container)];
}

int64_t size_of(const Shape& shape) {
  require_modelled(shape.size() <= kMaxRank, "more than 8 dimensions");
  int64_t size = 1;
  int64_t nonzero_size = 1;
  for (int64_t extent : shape) {
    require_modelled(extent >= 0, "a negative extent");
    nonzero_size *= std::clamp<int64_t>(extent, 1, kMaxElements + 1);
    require_modelled(nonzero_size <= kMaxElements, "more than 2^20 elements");
    size *= extent;
  }
  return size;
}

Shape contiguous_strides(const Shape& shape) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape result = a;
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t& extent = result[a.size() - b.size() + i];
    raise_unless(extent == b[i] || extent == 1 || b[i] == 1, "shapes do not broadcast");
    if (extent == 1) extent = b[i];
  }
  return result;
}

Shape unravel(int64_t index, const Shape& shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    coordinates[axis] = index % shape[axis];
  }
  return coordinates;
}

void advance(Shape& coordinates, const Shape& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++coordinates[axis] < shape[axis]) return;
    coordinates[axis] = 0;
  }
}

int64_t ravel(const Shape& coordinates, const Shape& shape) {
  int64_t index = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    index = index * shape[axis] + coordinates[axis];
  return index;
}

std::string shape_text(const Shape& shape) {
  return "(" + absl::StrJoin(shape, ", ") + (shape.size() == 1 ? ",)" : ")");
}

Array Array::zeros(DType dtype, Shape shape, Container container) {
  Array array{.container = container, .dtype = dtype, .storage = std::make_shared<Storage>()};
  array.storage->elements.resize(size_of(shape));
  array.strides = contiguous_strides(shape);
  array.shape = std::move(shape);
  return array;
}

int64_t Array::size() const { return size_of(shape); }

bool Array::is_contiguous() const {
  int64_t expected = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= std::max<int64_t>(shape[axis], 1);
  }
  return true;
}

std::vector<int64_t> Array::positions() const {
  std::vector<int64_t> result(size());
  std::array<int64_t, kMaxRank> counter = {};
  int64_t position = offset;
  for (int64_t& slot : result) {
    slot = position;
    for (int axis = rank() - 1; axis >= 0; --axis) {
      position += strides[axis];
      if (++counter[axis] < shape[axis]) break;
      position -= strides[axis] * shape[axis];
      counter[axis] = 0;
    }
  }
  return result;
}

Array Array::copy() const {
  Array result = *this;
  result.strides = contiguous_strides(shape);
  result.offset = 0;
  result.storage = std::make_shared<Storage>();
  std::vector<Element>& elements = result.storage->elements;
  if (is_contiguous() && size() > 0) {
    elements.assign(&(*this)[0], &(*this)[0] + size());
  } else {
    elements.reserve(size());
    for_each([&elements](const Element& element) { elements.push_back(element); });
  }
  return result;
}

void Array::join_storage(std::shared_ptr<Storage>& common) {
  if (common) {
    offset = static_cast<int64_t>(common->elements.size());
    std::ranges::copy(storage->elements, std::back_inserter(common->elements));
    storage = common;
  }
  common = storage;
}

Array Array::broadcast_to(const Shape& target) const {
  if (shape == target) return *this;
  raise_unless(broadcast_shapes(shape, target) == target, "shapes do not broadcast");
  Array view = *this;
  view.shape = target;
  view.strides.assign(target.size(), 0);
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != 1) view.strides[target.size() - rank() + axis] = strides[axis];
  }
  return view;
}

}  // namespace tensorsift
