// Concrete arrays as the little-endian, C-order bytes that frameworks hold.
#pragma once

#include <string>
#include <string_view>

#include "reference/language/value.h"

namespace tensorsift {

// An array whose dtype the reference lacks is a Value::Kind::kOther, with this text and the dtype.
inline constexpr std::string_view kArrayOfUnknownDType = "array of ";

// Every element of `array` must be a point.
std::string to_bytes(const Array& array);
Array from_bytes(std::string_view bytes, DType dtype, Shape shape,
                 Container container = Container::kTensor);

Array compact_array(std::string bytes, DType dtype, Shape shape, Container container);

// These take a compact array, and count the two parts of a complex element as two numbers.
int64_t number_count(const Array& compact);
Wide number_at(const Array& compact, int64_t number);
// With an ordinary array for each compact one. Throws Unmodelled if one is too large for that.
Value expanded(const Value& value);

}  // namespace tensorsift
