#include "reference/language/value.h"

#include <algorithm>

#include "reference/language/errors.h"

namespace tensorsift {

Value Value::of(Array array) {
  return {.kind = Kind::kArray, .array = std::make_shared<Array>(std::move(array))};
}

Value Value::of(Kind kind, std::vector<Value> items, std::vector<std::string> keys) {
  return {.kind = kind,
          .collection = std::make_shared<Collection>(std::move(items), std::move(keys))};
}

Value Value::scalar(Container container, DType dtype, const Element& element) {
  Array array = Array::zeros(dtype, {}, container);
  array[0] = element;
  return of(std::move(array));
}

Value Value::boolean(bool value) {
  return scalar(Container::kPythonScalar, DType::kBool, {Interval::exactly(value)});
}

Value Value::integer(int64_t value) {
  return scalar(Container::kPythonScalar, DType::kInt64, {Interval::exactly(value)});
}

Value Value::real(double value) {
  return scalar(Container::kPythonScalar, DType::kFloat64, {Interval::exactly(value)});
}

Value Value::integers(const Shape& values, Kind kind) {
  std::vector<Value> items;
  items.reserve(values.size());
  for (int64_t value : values) items.push_back(integer(value));
  return of(kind, std::move(items));
}

std::vector<Value>& Value::items() const {
  require_modelled(collection != nullptr, "a collection is needed here");
  return collection->items;
}

int64_t decided_integer(const Interval& x) {
  if (!x.is_finite() || x.low != x.high) throw Undecided("an integer that is not decided");
  return static_cast<int64_t>(x.low);
}

int64_t Value::to_integer() const {
  require_modelled(is_scalar() && category_of(array->dtype) == Category::kInteger,
                   "an integer is needed here");
  return decided_integer((*array)[0].real);
}

bool Value::to_bool() const {
  if (is_none()) return false;
  if (is_sequence() || kind == Kind::kDict) return !items().empty();
  require_modelled(array && array->size() == 1, "the truth of this value");
  const Element& element = (*array)[0];
  const bool may_be_true = element.real.may_be_nonzero() || element.imag.may_be_nonzero();
  if (may_be_true && element.real.may_be_zero() && element.imag.may_be_zero()) {
    throw Undecided("a condition that is not decided");
  }
  return may_be_true;
}

Value Value::deep_copy() const {
  return map_arrays(*this, [](const Value& leaf) { return of(leaf.array->copy()); });
}

std::string Value::type_name() const {
  if (is(Container::kPythonScalar)) return std::string(name_of(category_of(array->dtype)));
  if (array) return std::string(name_of(array->container));
  constexpr std::array<const char*, 12> kNames = {"none",  "",       "tuple",    "list",
                                                  "dict",  "object", "slice",    "ellipsis",
                                                  "dtype", "str",    "function", "other"};
  return kNames[static_cast<int>(kind)];
}

Value* Collection::find(std::string_view key) {
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

void Collection::set(const std::string& key, Value value) {
  if (Value* existing = find(key)) {
    *existing = std::move(value);
    return;
  }
  keys.push_back(key);
  items.push_back(std::move(value));
}

Value representative(const Value& value) {
  Value copy = value.deep_copy();
  for_each_array(copy, [](Array& array) {
    const auto member = [&](const Interval& range) {
      const Interval x = as_stored(range, array.dtype);
      if (x.contains(0.0L)) return Interval{};
      if (x.is_point() || !std::isfinite(x.high)) return Interval::exactly(x.point());
      const Wide middle = std::isfinite(x.low) ? x.low / 2 + x.high / 2 : x.high;
      return Interval::exactly(is_integral(array.dtype)
                                   ? std::floor(middle)
                                   : round_to(middle, component_of(array.dtype)));
    };
    for (Element& element : array.storage->elements) {
      element = {member(element.real), member(element.imag)};
    }
  });
  return copy;
}

}  // namespace tensorsift
