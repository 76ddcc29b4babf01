#include "targets/printing/python_literals.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "reference/language/element_bytes.h"
#include "reference/numbers/number_text.h"

namespace tensorsift {
namespace {

// From this size on, an array of one repeated value reads better as `full`.
constexpr int64_t kShortestFull = 4;
// From this size on nobody reads the numbers, and Python takes far longer to parse them than bytes.
constexpr int64_t kShortestHex = 4096;

std::string real_text(Wide x, DType dtype, Holes* holes) {
  if (dtype == DType::kBool) return x != 0 ? "True" : "False";
  if (holes != nullptr && is_integral(dtype)) return holes->constant(static_cast<int64_t>(x));
  if (holes != nullptr && std::isfinite(x)) return holes->constant(static_cast<double>(x));
  const std::string text = number_text(x, dtype);
  return std::isfinite(x) ? text : "float(\"" + text + "\")";
}

std::string element_text(const Element& element, DType dtype, Holes* holes = nullptr) {
  std::string real = real_text(element.real.point(), dtype, holes);
  if (!is_complex(dtype)) return real;
  return "complex(" + real + ", " + real_text(element.imag.point(), dtype, holes) + ")";
}

std::string nested(std::span<const std::string> elements, std::span<const int64_t> shape) {
  if (shape.empty()) return elements[0];
  const size_t step = elements.size() / shape[0];
  std::string text = "[";
  for (int64_t i = 0; i < shape[0]; ++i) {
    text.append(i > 0 ? ", " : "")
        .append(nested(elements.subspan(i * step, step), shape.subspan(1)));
  }
  return text + "]";
}

std::string shape_literal(const Shape& shape, Holes* holes) {
  if (holes == nullptr) return shape_text(shape);
  std::vector<std::string> extents;
  extents.reserve(shape.size());
  for (int64_t extent : shape) extents.push_back(holes->constant(extent));
  return python_tuple(extents);
}

// An expression for the nested lists of the elements.
std::string data_text(const Array& array, const std::string& bytes, Holes* holes) {
  if (holes == nullptr && array.size() < kShortestHex) {
    std::vector<std::string> elements;
    elements.reserve(array.size());
    for (int64_t position : array.positions())
      elements.push_back(element_text(array.storage->elements[position], array.dtype));
    return nested(elements, array.shape);
  }
  if (array.dtype == DType::kBFloat16) {
    Array widened = array;
    widened.dtype = DType::kFloat32;
    return data_text(widened, to_bytes(widened), holes);
  }
  const std::string hex = absl::BytesToHexString(bytes);
  return absl::StrCat(
      "np.frombuffer(bytes.fromhex(", holes != nullptr ? holes->constant(hex) : '"' + hex + '"',
      "), \"", std::string(name_of(array.dtype)), "\").reshape(",
      holes != nullptr ? holes->constant(array.shape) : shape_text(array.shape), ").tolist()");
}

// A dialect may spell one dtype's literals in its own way, as "tensor_bfloat16".
const std::string& pattern(const Dialect& dialect, const std::string& key, DType dtype) {
  const auto own = dialect.literals.find(key + "_" + std::string(name_of(dtype)));
  return own != dialect.literals.end() ? own->second : dialect.literals.at(key);
}

std::string array_literal(const Array& array, const Dialect& framework, Holes* holes) {
  if (array.container == Container::kPythonScalar)
    return element_text(array[0], array.dtype, holes);
  const Dialect& dialect =
      array.container == Container::kTensor ? framework : builtin_dialect("numpy");
  const std::string dtype = dialect.spell(array.dtype);
  if (array.is_scalar()) return dtype + "(" + element_text(array[0], array.dtype, holes) + ")";
  const std::string bytes = to_bytes(array);
  const int width = info(array.dtype).bytes;
  const bool is_full =
      bytes.empty() || (array.size() >= kShortestFull &&
                        std::equal(bytes.begin() + width, bytes.end(), bytes.begin()));
  const std::string& form = pattern(dialect, is_full ? "full" : "tensor", array.dtype);
  std::vector<std::pair<std::string, std::string>> parts = {
      {"{dtype}", dtype}, {"{name}", std::string(name_of(array.dtype))}};
  if (form.find("{shape}") != std::string::npos)
    parts.emplace_back("{shape}", shape_literal(array.shape, holes));
  if (!is_full) {
    parts.emplace_back("{data}", data_text(array, bytes, holes));
  } else {
    parts.emplace_back(
        "{value}", bytes.empty()
                       ? "0"
                       : element_text(array.storage->elements[array.offset], array.dtype, holes));
  }
  std::string text = absl::StrReplaceAll(form, parts);
  const auto with_gradient = dialect.literals.find("with_gradient");
  if (!array.requires_grad || with_gradient == dialect.literals.end()) return text;
  return absl::StrReplaceAll(with_gradient->second, {{"{tensor}", text}});
}

// A JSON string is a Python string too.
std::string string_literal(const std::string& text) { return nlohmann::json(text).dump(); }

}  // namespace

std::string Holes::variable(const std::string& name) {
  const auto place = std::ranges::find(variables, name) - variables.begin();
  if (place == std::ssize(variables)) variables.push_back(name);
  return absl::StrCat("v", place);
}

std::string Holes::constant(nlohmann::json value) {
  constants.push_back(std::move(value));
  return absl::StrCat("c", constants.size() - 1);
}

std::string python_tuple(const std::vector<std::string>& items) {
  return "(" + absl::StrJoin(items, ", ") + (items.size() == 1 ? ",)" : ")");
}

std::string python_literal(const Value& value, const Dialect& dialect, Holes* holes) {
  using Kind = Value::Kind;
  std::vector<std::string> items;
  for (size_t i = 0; value.collection && i < value.items().size(); ++i) {
    const std::string key = value.kind == Kind::kDict
                                ? string_literal(value.collection->keys[i]) + ": "
                            : value.kind == Kind::kObject ? value.collection->keys[i] + "="
                                                          : "";
    items.push_back(key + python_literal(value.items()[i], dialect, holes));
  }
  switch (value.kind) {
    case Kind::kArray:
      return array_literal(*value.array, dialect, holes);
    case Kind::kTuple:
      return python_tuple(items);
    case Kind::kList:
      return "[" + absl::StrJoin(items, ", ") + "]";
    case Kind::kDict:
      return "{" + absl::StrJoin(items, ", ") + "}";
    case Kind::kObject:
      return "SimpleNamespace(" + absl::StrJoin(items, ", ") + ")";
    case Kind::kEllipsis:
      return "...";
    case Kind::kDType:
      return dialect.spell(value.dtype);
    case Kind::kText:
      return string_literal(value.text);
    default:
      return "None";
  }
}

}  // namespace tensorsift
