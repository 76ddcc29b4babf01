#include "reference/numbers/number_text.h"

#include <charconv>

namespace tensorsift {

std::string number_text(Wide x, DType dtype) {
  if (is_integral(dtype)) return std::to_string(static_cast<int64_t>(x));
  if (std::isnan(x)) return "nan";
  if (std::isinf(x)) return x > 0 ? "inf" : "-inf";
  const auto shortest = [](auto value) {
    std::array<char, 32> buffer{};
    return std::string(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  };
  std::string text = shortest(static_cast<double>(x));
  if (component_of(dtype) != DType::kFloat64) {
    // Python reads it as a double first, which in rare cases rounds the other way.
    const std::string narrow = shortest(static_cast<float>(x));
    const double read = std::strtod(narrow.c_str(), nullptr);
    // Frameworks refuse a constant above the dtype's range, even if it rounds into it.
    if (static_cast<float>(read) == x && std::abs(read) <= info(dtype).highest) text = narrow;
  }
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string interval_text(const Interval& x, DType dtype) {
  if (!x.has_numbers) return "nan";
  const std::string low = number_text(x.low, dtype);
  const std::string high = number_text(x.high, dtype);
  return (low == high ? low : "[" + low + ", " + high + "]") + (x.may_be_nan ? " or nan" : "");
}

}  // namespace tensorsift
