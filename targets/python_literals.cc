#include "targets/python_literals.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "reference/element_bytes.h"
#include "reference/number_text.h"

namespace tensorsift {
namespace {

// From this size on, an array of one repeated value reads better as `full`.
constexpr int64_t kShortestFull = 4;
// From this size on nobody reads the numbers, and Python takes far longer to parse them than bytes.
constexpr int64_t kShortestHex = 4096;

std::string real_text(Wide x, DType dtype) {
  if (dtype == DType::kBool) return x != 0 ? "True" : "False";
  const std::string text = number_text(x, dtype);
  return std::isfinite(x) ? text : "float(\"" + text + "\")";
}

std::string element_text(const Element& element, DType dtype) {
  std::string real = real_text(element.real.point(), dtype);
  if (!is_complex(dtype)) return real;
  return "complex(" + real + ", " + real_text(element.imag.point(), dtype) + ")";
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

// An expression for the nested lists of the elements.
std::string hex_data(Array array) {
  if (array.dtype == DType::kBFloat16) array.dtype = DType::kFloat32;
  return absl::StrCat("np.frombuffer(bytes.fromhex(\"", absl::BytesToHexString(to_bytes(array)),
                      "\"), \"", std::string(name_of(array.dtype)), "\").reshape(",
                      shape_text(array.shape), ").tolist()");
}

// A dialect may spell one dtype's literals in its own way, as "tensor_bfloat16".
const std::string& pattern(const Dialect& dialect, const std::string& key, DType dtype) {
  const auto own = dialect.literals.find(key + "_" + std::string(name_of(dtype)));
  return own != dialect.literals.end() ? own->second : dialect.literals.at(key);
}

std::string array_literal(const Array& array, const Dialect& framework) {
  if (array.container == Container::kPythonScalar) return element_text(array[0], array.dtype);
  const Dialect& dialect =
      array.container == Container::kTensor ? framework : builtin_dialect("numpy");
  const std::string dtype = dialect.spell(array.dtype);
  if (array.is_scalar()) return dtype + "(" + element_text(array[0], array.dtype) + ")";
  const std::vector<int64_t> positions = array.positions();
  const auto text_at = [&array](int64_t position) {
    return element_text(array.storage->elements[position], array.dtype);
  };
  const std::string first = positions.empty() ? "0" : text_at(positions[0]);
  const bool is_full =
      positions.empty() ||
      (positions.size() >= kShortestFull &&
       std::ranges::all_of(positions, [&](int64_t at) { return text_at(at) == first; }));
  std::string data;
  if (!is_full && positions.size() >= kShortestHex) {
    data = hex_data(array);
  } else if (!is_full) {
    std::vector<std::string> elements(positions.size());
    std::ranges::transform(positions, elements.begin(), text_at);
    data = nested(elements, array.shape);
  }
  std::string text = absl::StrReplaceAll(pattern(dialect, is_full ? "full" : "tensor", array.dtype),
                                         {{"{data}", data},
                                          {"{value}", first},
                                          {"{shape}", shape_text(array.shape)},
                                          {"{dtype}", dtype},
                                          {"{name}", std::string(name_of(array.dtype))}});
  const auto with_gradient = dialect.literals.find("with_gradient");
  if (!array.requires_grad || with_gradient == dialect.literals.end()) return text;
  return absl::StrReplaceAll(with_gradient->second, {{"{tensor}", text}});
}

// A JSON string is a Python string too.
std::string string_literal(const std::string& text) { return nlohmann::json(text).dump(); }

}  // namespace

std::string python_tuple(const std::vector<std::string>& items) {
  return "(" + absl::StrJoin(items, ", ") + (items.size() == 1 ? ",)" : ")");
}

std::string python_literal(const Value& value, const Dialect& dialect) {
  using Kind = Value::Kind;
  std::vector<std::string> items;
  for (size_t i = 0; value.collection && i < value.items().size(); ++i) {
    const std::string key = value.kind == Kind::kDict
                                ? string_literal(value.collection->keys[i]) + ": "
                            : value.kind == Kind::kObject ? value.collection->keys[i] + "="
                                                          : "";
    items.push_back(key + python_literal(value.items()[i], dialect));
  }
  switch (value.kind) {
    case Kind::kArray:
      return array_literal(*value.array, dialect);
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
