// Operators that make new tensors, and casts.
#include <algorithm>

#include "reference/operators/families.h"

namespace tensorsift {
namespace {

using Call = const Invocation&;

Value filled(Call call, const Shape& shape, const Element& value) {
  Array result = call.result(shape);
  std::ranges::fill(result.storage->elements, value);
  return Value::of(std::move(result));
}

Value copy_into(Call call) {
  require_modelled(call.raw(1).rank() <= call.raw(0).rank(), "a source of a higher rank");
  return Value::of(convert(call.raw(1).broadcast_to(call.raw(0).shape), call.dtype, call.in));
}

Value count_up(Call call) {
  Array result = call.result({call.integer(0)});
  for (int64_t i = 0; i < result.size(); ++i) {
    result[i] = convert_constant(Value::integer(i), call.dtype, call.in);
  }
  return Value::of(std::move(result));
}

Value identity_matrix(Call call) {
  const int64_t size = call.integer(0);
  Array result = call.result({size, size});
  for (int64_t i = 0; i < size; ++i) result[i * size + i].real = Interval::exactly(1);
  return Value::of(std::move(result));
}

}  // namespace

Rows creation_operators() {
  constexpr Result kSame = Result::kSame;
  const Parameter value = {"value", Role::kNumber};
  const Parameter dtype = {"dtype", Role::kDType};
  const Parameter size = {"size", Role::kCount};
  const auto fill = [](Call call) { return filled(call, call.raw(0).shape, call.constant(1)); };
  return {
      {"cast",
       {kX, dtype},
       kEveryDType,
       kSame,
       [](Call call) { return Value::of(convert(call.raw(0), call.dtype, call.in)); },
       Aliasing::kUnknown},
      {"zeros_like",
       {kX},
       kEveryDType,
       kSame,
       [](Call call) { return filled(call, call.raw(0).shape, {}); }},
      {"ones_like",
       {kX},
       kEveryDType,
       kSame,
       [](Call call) { return filled(call, call.raw(0).shape, {Interval::exactly(1)}); }},
      {"full_like", {kX, value}, kEveryDType, kSame, fill},
      {"full",
       {{"shape", Role::kSizes}, value, dtype},
       kEveryDType,
       kSame,
       [](Call call) { return filled(call, call.integers(0), call.constant(1)); }},
      {"arange", {size, dtype}, kSignedReals, kSame, count_up},
      {"eye", {size, dtype}, kEveryDType, kSame, identity_matrix},
      // These two are spelt only in place.
      {"fill", {kX, value}, kEveryDType, kSame, fill},
      {"copy", {kX, {"y", Role::kContents}}, kEveryDType, kSame, copy_into},
  };
}

}  // namespace tensorsift
