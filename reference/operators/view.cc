// Operators that give a new way of looking at the same memory.
#include <algorithm>
#include <numeric>

#include "reference/operators/families.h"

namespace tensorsift {
namespace {

using Call = const Invocation&;

void remove_axis(Array& x, int axis) {
  x.shape.erase(x.shape.begin() + axis);
  x.strides.erase(x.strides.begin() + axis);
}

Array reshaped(Array x, Shape shape) {
  if (!x.is_contiguous() || !x.strides_are_promised) {
    // Whether this is a view depends on strides that the framework chooses.
    x.storage->may_be_shared = true;
    x = x.copy();
    x.storage->may_be_shared = true;
    x.strides_are_promised = false;
  }
  x.strides = contiguous_strides(shape);
  x.shape = std::move(shape);
  return x;
}

Array reshape(Call call, Array x) {
  Shape shape = call.integers(1);
  if (const auto unknown = std::ranges::find(shape, -1); unknown != shape.end()) {
    *unknown = 1;
    require_modelled(size_of(shape) > 0, "an extent that cannot be inferred");
    *unknown = x.size() / size_of(shape);
  }
  raise_unless(size_of(shape) == x.size(), "the new shape has another number of elements");
  return reshaped(std::move(x), std::move(shape));
}

Array flatten(Call, Array x) {
  // A flat tensor may come back as the very same object.
  if (x.rank() == 1) x.storage->may_be_shared = true;
  const int64_t size = x.size();
  return reshaped(std::move(x), {size});
}

Array transpose(Call call, Array x) {
  const int a = call.dim(1, x.rank());
  const int b = call.dim(2, x.rank());
  std::swap(x.shape[a], x.shape[b]);
  std::swap(x.strides[a], x.strides[b]);
  return x;
}

Array permuted(const Array& x, const Shape& order) {
  raise_unless(order.size() == x.rank(), "not a permutation of the axes");
  Array view = x;
  std::vector<bool> taken(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int source = normalize_dim(order[axis], x.rank());
    raise_unless(!taken[source], "not a permutation of the axes");
    taken[source] = true;
    view.shape[axis] = x.shape[source];
    view.strides[axis] = x.strides[source];
  }
  return view;
}

Array move_dim(Call call, const Array& x) {
  Shape order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  const int source = call.dim(1, x.rank());
  order.erase(order.begin() + source);
  order.insert(order.begin() + call.dim(2, x.rank()), source);
  return permuted(x, order);
}

Array squeeze(Call call, Array x) {
  const int axis = call.dim(1, x.rank());
  // PyTorch leaves a longer axis alone, and NumPy raises.
  require_modelled(x.shape[axis] == 1, "squeezing an axis of several elements");
  remove_axis(x, axis);
  return x;
}

Array unsqueeze(Call call, Array x) {
  const int axis = call.dim(1, x.rank() + 1);
  x.shape.insert(x.shape.begin() + axis, 1);
  x.strides.insert(x.strides.begin() + axis, 0);
  return x;
}

Array narrow(Call call, Array x) {
  const int axis = call.dim(1, x.rank());
  const int64_t start = call.integer(2);
  const int64_t length = call.integer(3);
  require_modelled(start >= 0 && length >= 0, "a negative start or length");
  raise_unless(start + length <= x.shape[axis], "the range leaves the axis");
  x.offset += start * x.strides[axis];
  x.shape[axis] = length;
  return x;
}

Array select_position(Call call, Array x) {
  const int axis = call.dim(1, x.rank());
  const int64_t position = call.integer(2);
  raise_unless(position >= -x.shape[axis] && position < x.shape[axis], "index out of range");
  x.offset += (position < 0 ? position + x.shape[axis] : position) * x.strides[axis];
  remove_axis(x, axis);
  return x;
}

Array diagonal(Call call, Array x) {
  require_modelled(x.rank() >= 2, "a diagonal of fewer than two axes");
  const int64_t above = std::max<int64_t>(call.integer(1), 0);
  const int64_t under = std::max<int64_t>(-call.integer(1), 0);
  const int64_t length = std::max<int64_t>(std::min(x.shape[0] - under, x.shape[1] - above), 0);
  x.offset += under * x.strides[0] + above * x.strides[1];
  x.shape.push_back(length);
  x.strides.push_back(x.strides[0] + x.strides[1]);
  remove_axis(x, 0);
  remove_axis(x, 0);
  return x;
}

Array unfold(Call call, Array x) {
  const int axis = call.dim(1, x.rank());
  const int64_t size = call.integer(2);
  const int64_t step = call.integer(3);
  require_modelled(size > 0 && step > 0 && size <= x.shape[axis], "windows that do not fit");
  x.shape.push_back(size);
  x.strides.push_back(x.strides[axis]);
  x.shape[axis] = (x.shape[axis] - size) / step + 1;
  x.strides[axis] *= step;
  return x;
}

Operator view(std::string name, std::vector<Parameter> parameters,
              std::function<Array(Call, Array)> make) {
  parameters.insert(parameters.begin(), kX);
  return {std::move(name),
          std::move(parameters),
          kEveryDType,
          Result::kSame,
          [make = std::move(make)](Call call) {
            Array result = make(call, call.raw(0));
            size_of(result.shape);  // Refuses a view beyond the limits.
            return Value::of(std::move(result));
          },
          Aliasing::kView};
}

}  // namespace

Rows view_operators() {
  using enum Role;
  const Parameter dim = {"dim", Role::kDim};
  return {
      view("reshape", {{"shape", kShape}}, reshape),
      view("flatten", {}, flatten),
      view("transpose", {{"dim0", Role::kDim}, {"dim1", Role::kDim}}, transpose),
      view("permute", {{"dims", kPermutation}},
           [](Call call, const Array& x) { return permuted(x, call.integers(1)); }),
      view("movedim", {{"source", Role::kDim}, {"destination", Role::kDim}}, move_dim),
      view("squeeze", {dim}, squeeze),
      view("unsqueeze", {{"dim", kNewDim}}, unsqueeze),
      view("expand", {{"shape", kBroadcastShape}},
           [](Call call, const Array& x) {
             size_of(call.integers(1));  // Refuses -1, whose meaning varies.
             return x.broadcast_to(call.integers(1));
           }),
      view("narrow", {dim, {"start", kPosition}, {"length", kCount}}, narrow),
      view("select", {dim, {"index", kPosition}}, select_position),
      of_matrices(view("diagonal", {{"offset", kOffset, Value::integer(0)}}, diagonal)),
      view("unfold", {dim, {"size", kCount}, {"step", kCount}}, unfold),
  };
}

}  // namespace tensorsift
