#include "reference/interpreter/subscript.h"

#include <algorithm>

#include "reference/operators/invocation.h"

namespace tensorsift {
namespace {

struct Range {
  int64_t start;
  int64_t count;
  int64_t step;
};

Range resolve_slice(const Value& slice, int64_t extent) {
  const auto bound = [&](int part, int64_t otherwise) {
    const Value& value = slice.items()[part];
    if (value.is_none()) return otherwise;
    const int64_t position = value.to_integer();
    return std::clamp<int64_t>(position < 0 ? position + extent : position, 0, extent);
  };
  const int64_t step = slice.items()[2].is_none() ? 1 : slice.items()[2].to_integer();
  require_modelled(step > 0 && step <= kMaxElements, "a slice that does not step forwards");
  const int64_t start = bound(0, 0);
  return {start, (std::max<int64_t>(bound(1, extent) - start, 0) + step - 1) / step, step};
}

int64_t resolve_position(const Value& index, int64_t extent, bool is_checked = true) {
  const int64_t position = index.to_integer();
  const bool inside = position >= -extent && position < extent;
  require_modelled(inside || is_checked, "an index out of range");
  raise_unless(inside, "index out of range", "IndexError");
  return position < 0 ? position + extent : position;
}

Array basic_view(const Array& x, const Value& index, const Dialect& dialect) {
  const auto parts = index.kind == Value::Kind::kTuple ? std::span<const Value>(index.items())
                                                       : std::span(&index, 1);
  const auto ellipses = std::ranges::count(parts, Value::Kind::kEllipsis, &Value::kind);
  const int64_t consumed =
      parts.size() - ellipses - std::ranges::count(parts, Value::Kind::kNone, &Value::kind);
  require_modelled(ellipses <= 1 && !parts.empty(), "an index with several ellipses, or nothing");
  raise_unless(consumed <= x.rank(), "too many indices");
  Array view = x;
  view.requires_grad = false;
  view.shape.clear();
  view.strides.clear();
  const auto keep = [&view](int64_t extent, int64_t stride) {
    view.shape.push_back(extent);
    view.strides.push_back(stride);
  };
  int axis = 0;
  for (const Value& part : parts) {
    if (part.is_none()) {
      keep(1, 0);
    } else if (part.kind == Value::Kind::kEllipsis) {
      for (int64_t i = consumed; i < x.rank(); ++i, ++axis) keep(x.shape[axis], x.strides[axis]);
    } else if (part.kind == Value::Kind::kSlice) {
      const Range range = resolve_slice(part, x.shape[axis]);
      view.offset += range.start * x.strides[axis];
      keep(range.count, range.step * x.strides[axis++]);
    } else {
      // Frameworks without aliasing are the functional ones, which clamp instead of raising.
      view.offset +=
          resolve_position(part, x.shape[axis], dialect.features.has(Feature::kAliasing)) *
          x.strides[axis];
      ++axis;
    }
  }
  for (; axis < x.rank(); ++axis) keep(x.shape[axis], x.strides[axis]);
  size_of(view.shape);  // Refuses a view beyond the limits.
  return view;
}

}  // namespace

Value get_item(const Value& base, const Value& index, const Setting& setting) {
  if (base.is_tensor()) {
    const Dialect& dialect = setting.dialect;
    Array view = basic_view(*base.array, index, dialect);
    if (!dialect.features.has(Feature::kAliasing) ||
        (dialect.zero_dim_results_are_scalars && view.rank() == 0)) {
      view.storage->may_be_shared = true;
    }
    return Value::of(std::move(view));
  }
  if (base.kind == Value::Kind::kDict) {
    require_modelled(index.kind == Value::Kind::kText, "a key that is not a string");
    const Value* found = base.collection->find(index.text);
    raise_unless(found != nullptr, "no such key", "KeyError");
    return *found;
  }
  require_modelled(base.is_sequence(), "a subscript of this value");
  const std::vector<Value>& items = base.items();
  if (index.kind != Value::Kind::kSlice) return items[resolve_position(index, items.size())];
  const Range range = resolve_slice(index, items.size());
  std::vector<Value> picked(range.count);
  for (int64_t i = 0; i < range.count; ++i) picked[i] = items[range.start + i * range.step];
  return Value::of(base.kind, std::move(picked));
}

void set_item(const Value& base, const Value& index, const Value& value, const Setting& setting) {
  if (base.kind == Value::Kind::kDict && index.kind == Value::Kind::kText) {
    base.collection->set(index.text, value);
    return;
  }
  if (base.kind == Value::Kind::kList) {
    base.items()[resolve_position(index, base.items().size())] = value;
    return;
  }
  require_modelled(base.is_tensor() && (value.is_tensor() || value.is_scalar()),
                   "an assignment to this subscript");
  const Array view = basic_view(*base.array, index, setting.dialect);
  const Arithmetic in = setting.arithmetic(view.dtype);
  check_writable(view, setting);
  check_no_overlap(view, *value.array, setting);
  require_modelled(value.array->rank() <= view.rank(), "a source of a higher rank");
  // A 0-d tensor may be stored as a scalar is, with a check that it fits.
  const Array source =
      value.array->rank() > 0 || value.array->dtype == view.dtype
          ? convert(*value.array, view.dtype, in)
          : *Value::scalar(Container::kTensor, view.dtype,
                           convert_constant(Value::scalar(Container::kPythonScalar,
                                                          value.array->dtype, (*value.array)[0]),
                                            view.dtype, in))
                 .array;
  const Array values = source.broadcast_to(view.shape).copy();
  int64_t next = 0;
  for (int64_t position : view.positions()) view.storage->elements[position] = values[next++];
}

}  // namespace tensorsift
