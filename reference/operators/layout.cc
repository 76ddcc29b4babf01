// Operators that copy elements to new places.
#include "reference/operators/families.h"

namespace tensorsift {
namespace {

using Call = const Invocation&;

// Each result element comes from the coordinates in `x` that `source` turns its own into, or is
// `fill` if `source` gives false.
template <typename Source>
Value rearranged(Call call, const Array& x, const Shape& shape, Source source,
                 const Element& fill = {}) {
  Array result = call.result(shape);
  Shape coordinates(shape.size());
  for (Element& element : result.storage->elements) {
    Shape at = coordinates;
    element = source(at) ? x[ravel(at, x.shape)] : fill;
    advance(coordinates, shape);
  }
  return Value::of(std::move(result));
}

Value flip(Call call) {
  const Array x = call.operand(0);
  require_modelled(call.given(1), "a flip along no axis");
  const std::vector<bool> flipped = call.dims(1, x.rank());
  return rearranged(call, x, x.shape, [&](Shape& at) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (flipped[axis]) at[axis] = x.shape[axis] - 1 - at[axis];
    }
    return true;
  });
}

Value roll(Call call) {
  const Array x = call.operand(0);
  const int64_t shift = call.integer(1);
  const int axis = call.dim(2, x.rank());
  return rearranged(call, x, x.shape, [&](Shape& at) {
    const int64_t extent = x.shape[axis];
    at[axis] = ((at[axis] - shift) % extent + extent) % extent;
    return true;
  });
}

Value tile(Call call) {
  Array x = call.operand(0);
  Shape shape = call.integers(1);
  require_modelled(shape.size() >= x.rank() && !shape.empty(), "fewer repeats than axes");
  x.shape.insert(x.shape.begin(), shape.size() - x.rank(), 1);
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] *= x.shape[axis];
  return rearranged(call, x, shape, [&](Shape& at) {
    for (int axis = 0; axis < x.rank(); ++axis) at[axis] %= x.shape[axis];
    return true;
  });
}

Value repeat_interleave(Call call) {
  const Array x = call.operand(0);
  const bool is_per_slice = call.arguments[1].is_tensor();
  require_modelled(is_per_slice || call.integer(1) > 0, "no repeats");
  const int axis = call.dim(2, x.rank());
  const Shape repeats =
      is_per_slice ? call.mutable_integers(1) : Shape(x.shape[axis], call.integer(1));
  require_modelled(!is_per_slice || call.raw(1).shape == Shape{x.shape[axis]},
                   "repeats that are not one per slice");
  std::vector<int64_t> sources;
  for (size_t slice = 0; slice < repeats.size(); ++slice) {
    require_modelled(repeats[slice] >= 0 && sources.size() + repeats[slice] <= kMaxElements,
                     "negative or huge repeats");
    sources.insert(sources.end(), repeats[slice], slice);
  }
  Shape shape = x.shape;
  shape[axis] = std::ssize(sources);
  return rearranged(call, x, shape, [&](Shape& at) {
    at[axis] = sources[at[axis]];
    return true;
  });
}

Value pixel_unshuffle(Call call) {
  const Array x = call.operand(0);
  const int64_t factor = call.integer(1);
  require_modelled(factor > 0, "a factor that is not positive");
  raise_unless(x.rank() == 4, "a tensor that is no batch of images");
  const int channel = call.flag(2) ? 3 : 1;
  const int row = call.flag(2) ? 1 : 2;
  const int column = row + 1;
  raise_unless(x.shape[row] % factor == 0 && x.shape[column] % factor == 0,
               "the factor does not divide the image");
  Shape shape = x.shape;
  shape[channel] *= factor * factor;
  shape[row] /= factor;
  shape[column] /= factor;
  return rearranged(call, x, shape, [&](Shape& at) {
    at[row] = at[row] * factor + at[channel] / factor % factor;
    at[column] = at[column] * factor + at[channel] % factor;
    at[channel] /= factor * factor;
    return true;
  });
}

Value triangle(Call call, bool lower) {
  const Array x = call.operand(0);
  require_modelled(x.rank() >= 2, "a triangle of fewer than two axes");
  const int64_t diagonal = call.integer(1);
  return rearranged(call, x, x.shape, [&](const Shape& at) {
    const int64_t distance = at[x.rank() - 1] - at[x.rank() - 2];
    return lower ? distance <= diagonal : distance >= diagonal;
  });
}

Value pad(Call call) {
  const Array x = call.operand(0);
  const Shape widths = call.integers(1);
  require_modelled(
      x.size() > 0 && x.rank() > 0 && widths.size() == 2 && widths[0] >= 0 && widths[1] >= 0,
      "padding other than of the last axis");
  Shape shape = x.shape;
  shape.back() += widths[0] + widths[1];
  const auto source = [&](Shape& at) {
    at.back() -= widths[0];
    return at.back() >= 0 && at.back() < x.shape.back();
  };
  return rearranged(call, x, shape, source, call.constant(2));
}

Value diag_embed(Call call) {
  const Array x = call.operand(0);
  require_modelled(x.rank() > 0, "a diagonal from a 0-d tensor");
  Shape shape = x.shape;
  shape.push_back(shape.back());
  return rearranged(call, x, shape, [](Shape& at) {
    const int64_t column = at.back();
    at.pop_back();
    return at.back() == column;
  });
}

Value join(Call call, bool along_new_axis) {
  std::vector<Array> parts;
  for (const Value& item : call.arguments[0].items()) parts.push_back(call.computable(*item.array));
  for (Array& part : parts) {
    // PyTorch skips empty vectors of any shape, and promotes 0-d parts in its own way.
    require_modelled(part.rank() == parts[0].rank() && part.shape != Shape{0},
                     "parts of mixed rank");
  }
  for (const Value& item : call.arguments[0].items()) {
    require_modelled(item.array->rank() > 0 || item.array->dtype == call.dtype, "mixed 0-d parts");
  }
  const int axis = call.dim(1, parts[0].rank() + along_new_axis);
  if (along_new_axis) {
    for (Array& part : parts) part.shape.insert(part.shape.begin() + axis, 1);
  }
  Shape shape = parts[0].shape;
  shape[axis] = 0;
  for (const Array& part : parts) {
    Shape others = part.shape;
    others[axis] = shape[axis];
    raise_unless(others == shape, "the parts differ along another axis");
    shape[axis] += part.shape[axis];
  }
  Array result = call.result(shape);
  int64_t start = 0;
  for (const Array& part : parts) {
    for (int64_t i = 0, size = part.size(); i < size; ++i) {
      Shape at = unravel(i, part.shape);
      at[axis] += start;
      result[ravel(at, shape)] = part[i];
    }
    start += part.shape[axis];
  }
  return Value::of(std::move(result));
}

Value clone(Call call) { return Value::of(call.raw(0).copy()); }

Value detach(Call call) {
  Array result = call.raw(0).copy();
  for (Element& element : result.storage->elements) element.real.tape_node = -1;
  return Value::of(std::move(result));
}

}  // namespace

Rows layout_operators() {
  constexpr Result kSame = Result::kSame;
  const std::vector<Parameter> parts = {{"tensors", Role::kTensors},
                                        {"dim", Role::kDim, Value::integer(0)}};
  const std::vector<Parameter> banded = {kX, {"diagonal", Role::kOffset, Value::integer(0)}};
  return {
      {"clone", {kX}, kEveryDType, kSame, clone},
      {"contiguous", {kX}, kEveryDType, kSame, clone, Aliasing::kUnknown},
      {"detach", {kX}, kEveryDType, kSame, detach, Aliasing::kUnknown},
      {"flip", {kX, {"dims", Role::kDims}}, kEveryDType, kSame, flip},
      {"roll", {kX, {"shift", Role::kOffset}, kDim}, kEveryDType, kSame, roll},
      {"tile", {kX, {"repeats", Role::kSizes}}, kEveryDType, kSame, tile},
      {"repeat_interleave",
       {kX, {"repeats", Role::kRepeats}, kDim},
       kEveryDType,
       kSame,
       repeat_interleave},
      {.name = "pixel_unshuffle",
       .parameters = {kX,
                      {"factor", Role::kDivisor},
                      {"channels_last", Role::kFlag, Value::boolean(false)}},
       .accepts = kEveryDType,
       .result = kSame,
       .evaluate = pixel_unshuffle,
       .rank = 4},
      of_matrices(
          {"tril", banded, kEveryDType, kSame, [](Call call) { return triangle(call, true); }}),
      of_matrices(
          {"triu", banded, kEveryDType, kSame, [](Call call) { return triangle(call, false); }}),
      {"pad",
       {kX, {"widths", Role::kPadding}, {"value", Role::kNumber, Value::integer(0)}},
       kSignedReals,
       kSame,
       pad},
      {"diag_embed", {kX}, kEveryDType, kSame, diag_embed},
      {"cat", parts, kEveryDType, kSame, [](Call call) { return join(call, false); }},
      {"stack", parts, kEveryDType, kSame, [](Call call) { return join(call, true); }},
  };
}

}  // namespace tensorsift
