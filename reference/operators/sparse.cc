// The operators that a framework may run on a few rows of a tensor alone. Here all are dense.
#include "reference/operators/families.h"

namespace tensorsift {
namespace {

using Call = const Invocation&;

Value sums(Call call, const Shape& shape, const std::vector<std::vector<Real>>& terms) {
  Array result = call.result(shape);
  for (size_t i = 0; i < terms.size(); ++i) result[i].real = sum(call.in, terms[i]);
  return Value::of(std::move(result));
}

// Adds every tensor among the arguments, but for those without elements.
Value add_n(Call call) {
  std::vector<Array> summands;
  for (const Value& argument : call.arguments) {
    for_each_array(argument, [&](const Array& array) {
      require_modelled(array.dtype == call.dtype, "operands of several dtypes");
      summands.push_back(call.computable(array));
    });
  }
  require_modelled(!summands.empty(), "a sum of no tensors");
  Shape shape = summands[0].shape;
  std::erase_if(summands, [](const Array& summand) { return summand.size() == 0; });
  if (!summands.empty()) shape = summands[0].shape;
  std::vector<std::vector<Real>> terms(size_of(shape));
  for (const Array& summand : summands) {
    raise_unless(summand.shape == shape, "summands of several shapes");
    for (size_t i = 0; i < terms.size(); ++i) terms[i].push_back(call.in(summand[i].real));
  }
  return sums(call, shape, terms);
}

Value selected_rows(Call call) {
  const Array value = call.operand(0);
  require_modelled(value.rank() > 0 && call.raw(1).shape == Shape{value.shape[0]},
                   "positions that are not one per row");
  Shape shape = value.shape;
  shape[0] = call.integer(2);
  const std::vector<int64_t> rows = call.indices(1, shape[0]);
  std::vector<std::vector<Real>> terms(size_of(shape));
  for (int64_t i = 0, size = value.size(); i < size; ++i) {
    Shape at = unravel(i, value.shape);
    at[0] = rows[at[0]];
    terms[ravel(at, shape)].push_back(call.in(value[i].real));
  }
  return sums(call, shape, terms);
}

Value share_data(Call call) {
  const Array& x = call.raw(0);
  if (call.in.tape == nullptr) return Value::of(x);
  // The tape marks elements, so only a copy can be off it. Nothing is written while it records.
  Array copy = x.copy();
  for (Element& element : copy.storage->elements)
    element.real.tape_node = element.imag.tape_node = -1;
  copy.storage->may_be_shared = x.storage->may_be_shared = true;
  return Value::of(std::move(copy));
}

Operator taking_sparse_rows(Operator row) {
  row.takes_sparse_rows = true;
  return row;
}

}  // namespace

Rows sparse_operators() {
  constexpr Result kSame = Result::kSame;
  const Parameter tensors = {"tensors", Role::kTensors};
  return {
      {"selected_rows",
       {{"value", Role::kTensor}, {"rows", Role::kRows}, {"height", Role::kHeight}},
       kFloats,
       kSame,
       selected_rows},
      taking_sparse_rows({"add_n", {tensors}, kSignedReals, kSame, add_n}),
      // Spelt only in place.
      taking_sparse_rows({"accumulate", {kX, tensors}, kSignedReals, kSame, add_n}),
      taking_sparse_rows({"share_data", {kX}, kEveryDType, kSame, share_data, Aliasing::kView}),
  };
}

}  // namespace tensorsift
