// Strided arrays of enclosures. Tensors, ndarrays and scalars differ only in their container.
#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <string>
#include <vector>

#include "reference/numbers/interval.h"

namespace tensorsift {

using Shape = absl::InlinedVector<int64_t, 4>;

// Arrays beyond this size are outside the case language.
inline constexpr int64_t kMaxElements = 1 << 20;
inline constexpr int kMaxRank = 8;

enum class Container : uint8_t { kTensor, kNdarray, kNumpyScalar, kPythonScalar };
std::string_view name_of(Container container);

struct Element {
  Interval real;
  Interval imag;

  bool is_point() const { return real.is_point() && imag.is_point(); }
};

struct ConstantChain;

struct Storage {
  std::vector<Element> elements;
  // A framework may or may not share this memory with another storage, as after reshaping a
  // tensor whose strides are its own choice. Writing to it has no single meaning.
  bool may_be_shared = false;
  // It was observed by an adapter that cannot tell which tensors share memory.
  bool sharing_is_unknown = false;
  // Drawn from a framework's own generator, which must give every stage what it gave eager.
  bool repeats_eager = false;
  // It belongs to an argument that requires gradients.
  bool is_differentiated = false;
  // Set where a dialect folds constants, if this is another storage plus or times scalars.
  std::shared_ptr<const ConstantChain> chain;
};

struct Array {
  Container container = Container::kTensor;
  DType dtype = DType::kFloat32;
  Shape shape;
  Shape strides;
  int64_t offset = 0;
  std::shared_ptr<Storage> storage;
  // Set for a compact array, which may be of any size. Its storage is then empty, and only says
  // what it shares memory with. element_bytes.h reads it.
  std::shared_ptr<const std::string> bytes;
  bool strides_are_promised = true;
  bool requires_grad = false;

  // Contiguous, and filled with zeros.
  static Array zeros(DType dtype, Shape shape, Container container = Container::kTensor);

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const;
  bool is_scalar() const { return container >= Container::kNumpyScalar; }
  bool is_contiguous() const;

  // Elements in C order. Only for a contiguous array.
  Element& operator[](int64_t index) const { return storage->elements[offset + index]; }
  // Where in the storage each element is, in C order.
  std::vector<int64_t> positions() const;
  // Calls `visit` on each element, in C order.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    if (is_contiguous()) {
      for (int64_t i = 0, count = size(); i < count; ++i) visit((*this)[i]);
    } else {
      for (int64_t position : positions()) visit(storage->elements[position]);
    }
  }
  // A contiguous copy.
  Array copy() const;
  // Marks a contiguous array as sharing memory with the others in `common`, which may be null.
  // Only the sharing of an observed tensor is known, not its layout, so it keeps its own elements.
  void join_storage(std::shared_ptr<Storage>& common);
  // A view with this shape, by the rules of broadcasting. Raises if there is none.
  Array broadcast_to(const Shape& target) const;
};

int64_t size_of(const Shape& shape);
Shape contiguous_strides(const Shape& shape);
Shape broadcast_shapes(const Shape& a, const Shape& b);
Shape unravel(int64_t index, const Shape& shape);
// Moves on to the next coordinates in C order, which is quicker than `unravel`.
void advance(Shape& coordinates, const Shape& shape);
int64_t ravel(const Shape& coordinates, const Shape& shape);
// As Python prints a tuple.
std::string shape_text(const Shape& shape);

}  // namespace tensorsift
