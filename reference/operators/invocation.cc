#include "reference/operators/invocation.h"

#include <algorithm>

namespace tensorsift {
namespace {

Interval to_integer(const Interval& x, DType from, DType to) {
  if (is_integral(from) && x.is_point()) {
    return Interval::exactly(wrap_to(static_cast<int64_t>(x.low), to));
  }
  const Interval whole = {std::trunc(x.low) + 0.0L, std::trunc(x.high) + 0.0L};
  const bool fits = x.is_finite() && whole.low >= info(to).lowest && whole.high <= info(to).highest;
  return fits ? whole : Interval::any_of(to);
}

}  // namespace

Element convert(const Element& element, DType from, DType to, Arithmetic in) {
  if (from == to) return element;
  in.dtype = component_of(from);
  const Real real = in(element.real);
  const Real imag = in(element.imag);
  if (to == DType::kBool) return {either(is_nonzero(real), is_nonzero(imag))};
  require_modelled(!is_complex(from) || is_complex(to), "a cast that drops the imaginary part");
  if (is_integral(to)) return {to_integer(real, from, to)};
  in.dtype = component_of(to);
  return {derived(in.rounded(real), real, Interval::exactly(1)), in.rounded(imag)};
}

Array convert(const Array& array, DType to, const Arithmetic& in) {
  Array result = array.copy();
  result.dtype = to;
  result.requires_grad = false;
  if (to == array.dtype) return result;
  for (Element& element : result.storage->elements) element = convert(element, array.dtype, to, in);
  return result;
}

Element convert_constant(const Value& scalar, DType to, const Arithmetic& in) {
  require_modelled(scalar.is_scalar(), "a scalar is needed here");
  const Array& array = *scalar.array;
  require_modelled(category_of(array.dtype) <= category_of(to), "a constant of a higher category");
  for (const Interval& part : {array[0].real, array[0].imag}) {
    require_modelled(
        !part.is_finite() || (part.low >= info(to).lowest && part.high <= info(to).highest),
        "a constant that does not fit");
  }
  return convert(array[0], array.dtype, to, in);
}

int normalize_dim(int64_t dim, int rank) {
  // Frameworks disagree on whether a 0-d tensor has an axis 0.
  require_modelled(rank > 0, "an axis of a 0-d tensor");
  raise_unless(dim >= -rank && dim < rank, "axis out of range");
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

const Array& Invocation::raw(int index) const {
  require_modelled(arguments[index].array != nullptr, "an array is needed here");
  return *arguments[index].array;
}

Array Invocation::computable(const Array& array) const {
  if (array.dtype == dtype && array.is_contiguous()) return array;
  // A tensor is cast, and wraps. Frameworks differ on a scalar.
  if (is_integral(dtype) && array.is_scalar() && array.dtype != dtype) {
    require_modelled(
        array[0].real.low >= info(dtype).lowest && array[0].real.high <= info(dtype).highest,
        "an integer scalar that does not fit the tensor's dtype");
  }
  if (!in.accuracy.keeps_scalars_wide || !is_half(dtype) ||
      array.container != Container::kPythonScalar)
    return convert(array, dtype, in);
  Array wide = convert(array, DType::kFloat32, in);
  wide.dtype = dtype;
  return wide;
}

std::vector<int64_t> Invocation::indices(int index, int64_t extent) const {
  const Array& array = raw(index);
  require_modelled(array.dtype == DType::kInt64 && !array.is_scalar(), "int64 indices are needed");
  std::vector<int64_t> values = array.positions();
  for (int64_t& value : values) {
    value = decided_integer(array.storage->elements[value].real);
    require_modelled(value >= 0 && value < extent, "an index tensor out of range");
  }
  return values;
}

int64_t Invocation::integer(int index) const {
  const int64_t value = arguments[index].to_integer();
  require_modelled(value >= -kMaxElements && value <= kMaxElements, "a huge size or position");
  return value;
}

Shape Invocation::integers(int index) const {
  if (!arguments[index].is_sequence()) return {integer(index)};
  const Invocation items{.arguments = arguments[index].items()};
  Shape values(items.arguments.size());
  for (int i = 0; i < values.size(); ++i) values[i] = items.integer(i);
  return values;
}

Shape Invocation::mutable_integers(int index) const {
  const Value& argument = arguments[index];
  const bool is_list = argument.is_sequence() && !argument.items().empty() &&
                       std::ranges::all_of(argument.items(), &Value::is_tensor);
  if (!is_list && !argument.is_tensor()) return integers(index);
  Shape values;
  for_each_array(argument, [&](const Array& array) {
    require_modelled((array.dtype == DType::kInt32 || array.dtype == DType::kInt64) &&
                         array.rank() <= 1 && (!is_list || array.size() == 1),
                     "an attribute that is no vector of int32 or int64");
    for (int64_t position : array.positions()) {
      const Interval& value = array.storage->elements[position].real;
      require_modelled(value.magnitude() <= kMaxElements, "a huge size or position");
      values.push_back(decided_integer(value));
    }
  });
  return values;
}

bool Invocation::flag(int index) const {
  require_modelled(
      arguments[index].is(Container::kPythonScalar) && raw(index).dtype == DType::kBool,
      "a bool is needed here");
  return arguments[index].to_bool();
}

std::vector<bool> Invocation::dims(int index, int rank) const {
  std::vector<bool> named(rank, !given(index));
  if (!given(index)) return named;
  const Shape values = integers(index);
  require_modelled(!values.empty(), "an empty list of axes");
  for (int64_t value : values) {
    const int axis = normalize_dim(value, rank);
    require_modelled(!named[axis], "a repeated axis");
    named[axis] = true;
  }
  return named;
}

}  // namespace tensorsift
