#include "engine/core/argument.h"

#include <array>
#include <charconv>
#include <ranges>

namespace tensorsift::engine {
namespace {

struct Printer {
  std::string operator()(None) const { return "None"; }
  std::string operator()(NewAxis) const { return "None"; }
  std::string operator()(Ellipsis) const { return "..."; }
  std::string operator()(const Tensor& tensor) const { return to_string(tensor.meta()); }
  std::string operator()(bool value) const { return value ? "True" : "False"; }
  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(DType dtype) const { return std::string(dtype_name(dtype)); }
  std::string operator()(const std::string& text) const { return "'" + text + "'"; }
  std::string operator()(const IndexItem& item) const { return std::visit(*this, item); }

  std::string operator()(double value) const {
    std::array<char, 32> buffer;
    const std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }

  std::string operator()(std::complex<double> value) const {
    return "complex(" + (*this)(value.real()) + ", " + (*this)(value.imag()) + ")";
  }

  std::string operator()(const Slice& slice) const {
    const auto bound = [](std::optional<int64_t> at) { return at ? std::to_string(*at) : ""; };
    return bound(slice.start) + ":" + bound(slice.stop) + (slice.step ? ":" : "") +
           bound(slice.step);
  }

  template <std::ranges::range List>
  std::string operator()(const List& items) const {
    std::string text = "[";
    for (const auto& item : items) {
      if (text.size() > 1) text += ", ";
      text += (*this)(item);
    }
    return text + "]";
  }
};

}  // namespace

Category scalar_category(const Argument& scalar) {
  if (std::holds_alternative<bool>(scalar)) return Category::kBool;
  if (std::holds_alternative<int64_t>(scalar)) return Category::kInteger;
  return std::holds_alternative<double>(scalar) ? Category::kFloat : Category::kComplex;
}

std::string to_string(const Argument& argument) { return std::visit(Printer{}, argument); }

}  // namespace tensorsift::engine
