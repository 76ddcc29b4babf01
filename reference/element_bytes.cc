#include "reference/element_bytes.h"

#include <bit>
#include <cstring>

#include "reference/errors.h"

namespace tensorsift {
namespace {

static_assert(std::endian::native == std::endian::little);

uint64_t encode(Wide x, DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return std::bit_cast<uint16_t>(static_cast<_Float16>(static_cast<float>(x)));
    case DType::kBFloat16:
      return std::bit_cast<uint32_t>(static_cast<float>(x)) >> 16;
    case DType::kFloat32:
      return std::bit_cast<uint32_t>(static_cast<float>(x));
    case DType::kFloat64:
      return std::bit_cast<uint64_t>(static_cast<double>(x));
    default:
      return static_cast<int64_t>(x);
  }
}

Wide decode(uint64_t bits, DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
    case DType::kBFloat16:
      return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
    case DType::kFloat32:
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case DType::kFloat64:
      return std::bit_cast<double>(bits);
    default:
      return wrap_to(bits, dtype);
  }
}

}  // namespace

std::string to_bytes(const Array& array) {
  const DType part = component_of(array.dtype);
  std::string bytes;
  bytes.reserve(array.size() * info(array.dtype).bytes);
  const auto append = [&](const Interval& x) {
    const uint64_t bits = encode(x.point(), part);
    bytes.append(reinterpret_cast<const char*>(&bits), info(part).bytes);
  };
  for (int64_t position : array.positions()) {
    const Element& element = array.storage->elements[position];
    append(element.real);
    if (is_complex(array.dtype)) append(element.imag);
  }
  return bytes;
}

Array from_bytes(std::string_view bytes, DType dtype, Shape shape, Container container) {
  require_modelled(bytes.size() == size_of(shape) * info(dtype).bytes,
                   "an array's data does not fit its shape and dtype");
  Array array = Array::zeros(dtype, std::move(shape), container);
  const DType part = component_of(dtype);
  const auto take = [&] {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), info(part).bytes);
    bytes.remove_prefix(info(part).bytes);
    return Interval::exactly(decode(bits, part));
  };
  for (Element& element : array.storage->elements) {
    element.real = take();
    if (is_complex(dtype)) element.imag = take();
  }
  return array;
}

}  // namespace tensorsift
