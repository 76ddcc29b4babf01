#include "reference/interpreter/attributes.h"

#include <algorithm>
#include <numeric>

#include "reference/operators/invocation.h"

namespace tensorsift {
namespace {

using Access = Attribute::Access;
using Meaning = Attribute::Meaning;

constexpr int64_t kLongestRange = 1000;

const Attribute& attribute_of_tensors(const std::string& name, const Dialect& dialect) {
  const auto found = dialect.attributes.find(name);
  require_modelled(found != dialect.attributes.end(),
                   "an attribute that the dialect does not list");
  raise_unless(found->second.access != Access::kAbsent, "no such attribute", "AttributeError");
  return found->second;
}

// The one element of `array` as a Python scalar.
Value python_scalar(const Array& array, DType dtype) {
  require_modelled(array.size() == 1, "the only element of several");
  Element element = array[0];
  element.real.tape_node = -1;
  require_modelled(
      dtype != DType::kInt64 || (element.real.is_finite() && element.real.magnitude() < 0x1p62L),
      "an integer from a huge number or NaN");
  return Value::scalar(Container::kPythonScalar, dtype, convert(element, array.dtype, dtype, {}));
}

Value meaning_of(Meaning meaning, const Array& x, const Dialect& dialect) {
  switch (meaning) {
    case Meaning::kShape:
      return Value::integers(x.shape,
                             dialect.shape_is_list ? Value::Kind::kList : Value::Kind::kTuple);
    case Meaning::kRank:
      return Value::integer(x.rank());
    case Meaning::kCount:
      return Value::integer(x.size());
    case Meaning::kCountTensor:
      return Value::scalar(Container::kTensor, DType::kInt64, {Interval::exactly(x.size())});
    case Meaning::kDType:
      return Value::of(x.dtype);
    case Meaning::kItem:
      return python_scalar(x, python_dtype(category_of(x.dtype)));
    case Meaning::kReversed:
    case Meaning::kSwapped:
      break;
  }
  require_modelled(x.rank() >= 2, "a transpose of fewer than two axes");
  Array view = x;
  view.requires_grad = false;
  const int first = meaning == Meaning::kReversed ? 0 : x.rank() - 2;
  std::reverse(view.shape.begin() + first, view.shape.end());
  std::reverse(view.strides.begin() + first, view.strides.end());
  view.storage->may_be_shared |= !dialect.features.has(Feature::kAliasing);
  return Value::of(std::move(view));
}

}  // namespace

Value read_attribute(const Value& base, const std::string& name, const Dialect& dialect) {
  if (base.kind == Value::Kind::kObject) {
    const Value* field = base.collection->find(name);
    raise_unless(field != nullptr, "no such attribute", "AttributeError");
    return *field;
  }
  require_modelled(base.is_tensor(), "an attribute of this value");
  const Attribute& attribute = attribute_of_tensors(name, dialect);
  if (attribute.access == Access::kMethod) return {.kind = Value::Kind::kFunction, .text = name};
  return meaning_of(attribute.meaning, *base.array, dialect);
}

Value call_method(const Value& base, const std::string& name, std::span<const Value> arguments,
                  const Dialect& dialect, Features& used) {
  if (base.kind == Value::Kind::kList && name == "append" && arguments.size() == 1) {
    require_modelled(!arguments[0].collection && base.items().size() < kLongestRange,
                     "a nested or long list");
    used.add(Feature::kSideEffects);
    base.items().push_back(arguments[0]);
    return {};
  }
  if (base.kind == Value::Kind::kList && name == "pop" && arguments.empty()) {
    raise_unless(!base.items().empty(), "pop from an empty list", "IndexError");
    used.add(Feature::kSideEffects);
    Value last = base.items().back();
    base.items().pop_back();
    return last;
  }
  if (base.is(Container::kNumpyScalar) && name == "item" && arguments.empty()) {
    return meaning_of(Meaning::kItem, *base.array, dialect);
  }
  require_modelled(base.is_tensor(), "a method of this value");
  const Attribute& attribute = attribute_of_tensors(name, dialect);
  if (attribute.access == Access::kProperty) {
    meaning_of(attribute.meaning, *base.array, dialect);  // Reading it comes first, and may fail.
    throw Raises("a property is not callable", "TypeError");
  }
  if (attribute.meaning == Meaning::kShape && arguments.size() == 1) {
    return Value::integer(
        base.array->shape[normalize_dim(arguments[0].to_integer(), base.array->rank())]);
  }
  require_modelled(arguments.empty(), "arguments to this method");
  if (attribute.meaning == Meaning::kItem) used.add(Feature::kTensorValues);
  return meaning_of(attribute.meaning, *base.array, dialect);
}

Value call_builtin(const std::string& name, std::span<const Value> arguments, Features& used) {
  require_modelled(arguments.size() == 1, "a built-in function of several arguments");
  const Value& argument = arguments[0];
  if (name == "len") {
    if (argument.is_sequence() || argument.kind == Value::Kind::kDict)
      return Value::integer(argument.items().size());
    require_modelled(argument.array && argument.array->rank() > 0, "the length of this value");
    return Value::integer(argument.array->shape[0]);
  }
  if (name == "range") {
    const int64_t count = argument.to_integer();
    require_modelled(count <= kLongestRange, "a long loop");
    Shape values(std::max<int64_t>(count, 0));
    std::iota(values.begin(), values.end(), 0);
    Value range = Value::integers(values);
    range.kind = Value::Kind::kOther;  // It can be iterated, but is no tuple.
    return range;
  }
  if (argument.is_tensor()) used.add(Feature::kTensorValues);
  if (name == "bool") return Value::boolean(argument.to_bool());
  require_modelled((name == "int" || name == "float") && argument.array &&
                       argument.array->rank() == 0 && !is_complex(argument.array->dtype),
                   "a function that is not defined");
  return python_scalar(*argument.array, name == "int" ? DType::kInt64 : DType::kFloat64);
}

}  // namespace tensorsift
