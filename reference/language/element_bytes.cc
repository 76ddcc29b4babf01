#include "reference/language/element_bytes.h"

#include <bit>
#include <cstring>
#include <utility>

#include "reference/language/errors.h"

namespace tensorsift {
namespace {

static_assert(std::endian::native == std::endian::little);

// The upper half of a float32.
struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;
  explicit BFloat16(float x) : bits(std::bit_cast<uint32_t>(x) >> 16) {}
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

// How a number is stored, and the type through which it gets there from a Wide.
template <typename Stored, typename Via = Stored>
struct Layout {
  static constexpr size_t kBytes = sizeof(Stored);

  static void write(const Interval& x, char* place) {
    const auto stored = static_cast<Stored>(static_cast<Via>(x.point()));
    std::memcpy(place, &stored, kBytes);
  }
  static Interval read(const char* place) {
    Stored stored;
    std::memcpy(&stored, place, kBytes);
    return Interval::exactly(static_cast<Via>(stored));
  }
};

template <typename Visit>
void with_layout(DType dtype, const Visit& visit) {
  switch (component_of(dtype)) {
    case DType::kBool:
      return visit(Layout<uint8_t, bool>{});
    case DType::kUInt8:
      return visit(Layout<uint8_t, int64_t>{});
    case DType::kInt8:
      return visit(Layout<int8_t, int64_t>{});
    case DType::kInt16:
      return visit(Layout<int16_t, int64_t>{});
    case DType::kInt32:
      return visit(Layout<int32_t, int64_t>{});
    case DType::kFloat16:
      return visit(Layout<_Float16, float>{});
    case DType::kBFloat16:
      return visit(Layout<BFloat16, float>{});
    case DType::kFloat32:
      return visit(Layout<float>{});
    case DType::kFloat64:
      return visit(Layout<double>{});
    default:
      return visit(Layout<int64_t>{});
  }
}

}  // namespace

std::string to_bytes(const Array& array) {
  std::string bytes(array.size() * info(array.dtype).bytes, 0);
  with_layout(array.dtype, [&](auto layout) {
    char* next = bytes.data();
    array.for_each([&](const Element& element) {
      layout.write(element.real, std::exchange(next, next + layout.kBytes));
      if (is_complex(array.dtype))
        layout.write(element.imag, std::exchange(next, next + layout.kBytes));
    });
  });
  return bytes;
}

Array from_bytes(std::string_view bytes, DType dtype, Shape shape, Container container) {
  require_modelled(bytes.size() == size_of(shape) * info(dtype).bytes,
                   "an array's data does not fit its shape and dtype");
  Array array = Array::zeros(dtype, std::move(shape), container);
  with_layout(dtype, [&](auto layout) {
    const char* next = bytes.data();
    for (Element& element : array.storage->elements) {
      element.real = layout.read(std::exchange(next, next + layout.kBytes));
      if (is_complex(dtype)) element.imag = layout.read(std::exchange(next, next + layout.kBytes));
    }
  });
  return array;
}

Array compact_array(std::string bytes, DType dtype, Shape shape, Container container) {
  Wide size = info(dtype).bytes;
  for (const int64_t extent : shape) size *= extent < 0 ? kNaN : extent;
  require_modelled(bytes.size() == size, "an array's data does not fit its shape and dtype");
  return {.container = container,
          .dtype = dtype,
          .shape = std::move(shape),
          .storage = std::make_shared<Storage>(),
          .bytes = std::make_shared<std::string>(std::move(bytes))};
}

int64_t number_count(const Array& compact) {
  return std::ssize(*compact.bytes) / info(component_of(compact.dtype)).bytes;
}

Wide number_at(const Array& compact, int64_t number) {
  Wide x = 0;
  with_layout(compact.dtype, [&](auto layout) {
    x = layout.read(compact.bytes->data() + number * layout.kBytes).point();
  });
  return x;
}

Value expanded(const Value& value) {
  return map_arrays(value, [](const Value& leaf) {
    const Array& array = *leaf.array;
    if (!array.bytes) return leaf;
    Array whole = from_bytes(*array.bytes, array.dtype, array.shape, array.container);
    whole.requires_grad = array.requires_grad;
    return Value::of(std::move(whole));
  });
}

}  // namespace tensorsift
