// Python values: literals in a case, what the reference allows, and what a target gave.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "reference/language/array.h"

namespace tensorsift {

struct Collection;
struct Closure;

// Copies share arrays and collections, as Python names share objects.
struct Value {
  enum class Kind : uint8_t {
    kNone,
    kArray,
    kTuple,
    kList,
    kDict,
    kObject,
    kSlice,
    kEllipsis,
    kDType,
    kText,
    kFunction,
    kOther,
  };

  Kind kind = Kind::kNone;
  DType dtype = DType::kBool;
  std::shared_ptr<Array> array;
  std::shared_ptr<Collection> collection;
  std::shared_ptr<const Closure> closure;
  std::string text;

  static Value of(Array array);
  static Value of(DType dtype) { return {.kind = Kind::kDType, .dtype = dtype}; }
  static Value of(Kind kind, std::vector<Value> items, std::vector<std::string> keys = {});
  static Value scalar(Container container, DType dtype, const Element& element);
  static Value boolean(bool value);
  static Value integer(int64_t value);
  static Value real(double value);
  static Value string(std::string text) { return {.kind = Kind::kText, .text = std::move(text)}; }
  static Value tuple(std::vector<Value> items) { return of(Kind::kTuple, std::move(items)); }
  static Value integers(const Shape& values, Kind kind = Kind::kTuple);

  bool is_none() const { return kind == Kind::kNone; }
  bool is(Container container) const { return array && array->container == container; }
  bool is_tensor() const { return is(Container::kTensor); }
  bool is_scalar() const { return array && array->is_scalar(); }
  bool is_sequence() const { return kind == Kind::kTuple || kind == Kind::kList; }
  std::vector<Value>& items() const;

  // A Python or NumPy integer whose value is decided.
  int64_t to_integer() const;
  // Python's bool(value), if decided.
  bool to_bool() const;
  // Shares nothing mutable with this value, and its arrays are contiguous.
  Value deep_copy() const;
  // The name of its Python type, as findings give it.
  std::string type_name() const;
};

struct Collection {
  std::vector<Value> items;
  std::vector<std::string> keys;  // Of a dict or an object.

  Value* find(std::string_view key);
  void set(const std::string& key, Value value);
};

// The integer in `x`; Undecided if there are several.
int64_t decided_integer(const Interval& x);

// Calls `visit` on each array in `value`, depth first.
template <typename Visit>
void for_each_array(const Value& value, const Visit& visit) {
  if (value.array) visit(*value.array);
  if (!value.collection) return;
  for (const Value& item : value.collection->items) for_each_array(item, visit);
}

// The same structure, with what `edit` gives for each value that is an array.
template <typename Edit>
Value map_arrays(const Value& value, const Edit& edit) {
  if (!value.collection) return value.array ? edit(value) : value;
  std::vector<Value> items;
  items.reserve(value.items().size());
  for (const Value& item : value.items()) items.push_back(map_arrays(item, edit));
  return Value::of(value.kind, std::move(items), value.collection->keys);
}

// One member of each enclosure in `value`: a concrete value that the reference allows.
Value representative(const Value& value);

}  // namespace tensorsift
