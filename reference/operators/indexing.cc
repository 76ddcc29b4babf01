// Operators that read or write at positions held in a tensor.
#include "reference/operators/families.h"

namespace tensorsift {
namespace {

using Call = const Invocation&;

// For each element of an index's footprint, its position in the first tensor.
struct Footprint {
  Shape shape;
  std::vector<int64_t> positions;
};

// The arguments are (x, dim, index, ...): a vector picks slices, and a grid picks elements.
Footprint footprint(Call call, Role role) {
  const Array& x = call.raw(0);
  const Array& index = call.raw(2);
  const int axis = call.dim(1, x.rank());
  const std::vector<int64_t> picks = call.indices(2, x.shape[axis]);
  const bool is_grid = role == Role::kIndexGrid;
  require_modelled(index.rank() == (is_grid ? x.rank() : 1), "an index of another rank");
  Footprint result{x.shape};
  result.shape[axis] = index.shape[is_grid ? axis : 0];
  require_modelled(!is_grid || index.shape == result.shape,
                   "an index that covers part of a tensor");
  for (int64_t i = 0, size = size_of(result.shape); i < size; ++i) {
    Shape at = unravel(i, result.shape);
    at[axis] = picks[is_grid ? i : at[axis]];
    result.positions.push_back(ravel(at, x.shape));
  }
  return result;
}

Value read(Call call, const Footprint& places) {
  const Array x = call.operand(0);
  Array result = call.result(places.shape);
  for (size_t i = 0; i < places.positions.size(); ++i) result[i] = x[places.positions[i]];
  return Value::of(std::move(result));
}

// `combine` gets the old element followed by everything written to it.
template <typename Combine>
Value write(Call call, Role role, Combine combine) {
  const Footprint places = footprint(call, role);
  const Array source = call.operand(3);
  require_modelled(source.shape == places.shape, "a source of another shape than its index");
  Array result = call.operand(0).copy();
  std::vector<std::vector<Real>> written(result.size());
  for (size_t i = 0; i < places.positions.size(); ++i) {
    std::vector<Real>& terms = written[places.positions[i]];
    if (terms.empty()) terms.push_back(call.in(result[places.positions[i]].real));
    terms.push_back(call.in(source[i].real));
  }
  for (size_t i = 0; i < written.size(); ++i) {
    if (!written[i].empty()) result[i].real = combine(call.in, written[i]);
  }
  return Value::of(std::move(result));
}

// Any of the writes to one place may be the last, and each of them may get the gradient.
Real any_write(const Arithmetic&, std::span<const Real> terms) {
  Real result = terms[1];
  for (const Real& term : terms.subspan(2)) result = select(truth(true, true), result, term);
  return result;
}

Value index_fill(Call call) {
  Array result = call.operand(0).copy();
  const Element value = call.constant(3);
  for (int64_t position : footprint(call, Role::kIndexVector).positions) result[position] = value;
  return Value::of(std::move(result));
}

std::vector<int64_t> true_positions(Call call, const Array& mask) {
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < mask.size(); ++i) {
    if (decided_integer(is_nonzero(call.in(mask[i].real))) != 0) positions.push_back(i);
  }
  return positions;
}

Value masked_select(Call call) {
  require_modelled(call.raw(1).dtype == DType::kBool && call.raw(1).shape == call.raw(0).shape,
                   "a mask of another shape");
  std::vector<int64_t> positions = true_positions(call, call.raw(1).copy());
  return read(call, {{static_cast<int64_t>(positions.size())}, std::move(positions)});
}

Value nonzero(Call call) {
  const Array x = call.operand(0);
  require_modelled(x.rank() > 0, "the coordinates in a 0-d tensor");
  const std::vector<int64_t> positions = true_positions(call, x);
  Array result = call.result({static_cast<int64_t>(positions.size()), x.rank()});
  int64_t next = 0;
  for (int64_t position : positions) {
    for (int64_t coordinate : unravel(position, x.shape))
      result[next++].real = Interval::exactly(coordinate);
  }
  return Value::of(std::move(result));
}

Value take(Call call) {
  require_modelled(call.raw(1).rank() > 0, "a 0-d index");
  return read(call, {call.raw(1).shape, call.indices(1, call.raw(0).size())});
}

}  // namespace

Rows indexing_operators() {
  using enum Result;
  constexpr Role kVector = Role::kIndexVector;
  constexpr Role kGrid = Role::kIndexGrid;
  const Parameter vector = {"index", kVector};
  const Parameter grid = {"index", kGrid};
  const Parameter source = {"source", Role::kSource};
  return {
      {"index_select",
       {kX, kDim, vector},
       kEveryDType,
       kSame,
       [](Call call) { return read(call, footprint(call, kVector)); }},
      {"gather",
       {kX, kDim, grid},
       kEveryDType,
       kSame,
       [](Call call) { return read(call, footprint(call, kGrid)); }},
      {"take", {kX, vector}, kEveryDType, kSame, take},
      {"index_fill", {kX, kDim, vector, {"value", Role::kNumber}}, kReals, kSame, index_fill},
      {"index_copy",
       {kX, kDim, vector, source},
       kReals,
       kSame,
       [](Call call) { return write(call, kVector, any_write); }},
      {"index_add",
       {kX, kDim, vector, source},
       kSignedReals,
       kSame,
       [](Call call) { return write(call, kVector, sum); }},
      {"scatter",
       {kX, kDim, grid, source},
       kReals,
       kSame,
       [](Call call) { return write(call, kGrid, any_write); }},
      {"scatter_add",
       {kX, kDim, grid, source},
       kSignedReals,
       kSame,
       [](Call call) { return write(call, kGrid, sum); }},
      {.name = "masked_select",
       .parameters = {kX, {"mask", Role::kMask}},
       .accepts = kReals,
       .result = kSame,
       .evaluate = masked_select,
       .shape_depends_on_data = true},
      {.name = "nonzero",
       .parameters = {kX},
       .accepts = kReals,
       .result = kIndex,
       .evaluate = nonzero,
       .shape_depends_on_data = true,
       .has_own_layout = true},  // PyTorch stores the indices by column.
  };
}

}  // namespace tensorsift
