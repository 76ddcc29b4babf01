// Concrete arrays as the little-endian, C-order bytes that frameworks hold.
#pragma once

#include <string>
#include <string_view>

#include "reference/language/array.h"

namespace tensorsift {

// An array whose dtype the reference lacks is a Value::Kind::kOther, with this text and the dtype.
inline constexpr std::string_view kArrayOfUnknownDType = "array of ";

// Every element of `array` must be a point.
std::string to_bytes(const Array& array);
Array from_bytes(std::string_view bytes, DType dtype, Shape shape,
                 Container container = Container::kTensor);

}  // namespace tensorsift
