// Sums of products.
#include "reference/operators/along_axes/lanes.h"
#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {
namespace {

using Call = const Invocation&;

constexpr int64_t kMostProducts = 1 << 22;

// The sum of a[i] * b[i] along two strided runs.
Element inner_product(Call call, const Element* a, int64_t a_step, const Element* b, int64_t b_step,
                      int64_t length) {
  const Arithmetic& in = call.in;
  if (is_complex(call.dtype)) {
    // A kernel may sum the four real products separately, so they are all terms of the sums.
    std::vector<Complex> terms;
    for (int64_t i = 0; i < length; ++i) {
      const Complex x(in, a[i * a_step]);
      const Complex y(in, b[i * b_step]);
      terms.emplace_back(x.real * y.real, x.real * y.imag);
      terms.emplace_back(-(x.imag * y.imag), x.imag * y.real);
    }
    return complex_sum(in, terms).element();
  }
  std::vector<Real> terms(length);
  for (int64_t i = 0; i < length; ++i) terms[i] = in(a[i * a_step].real) * in(b[i * b_step].real);
  return {sum(in, terms)};
}

Value matrix_product(Call call, Array a, Array b) {
  raise_unless(a.rank() > 0 && b.rank() > 0, "a matrix product of a 0-d tensor");
  const bool a_is_vector = a.rank() == 1;
  const bool b_is_vector = b.rank() == 1;
  if (a_is_vector) a.shape.insert(a.shape.begin(), 1);
  if (b_is_vector) b.shape.push_back(1);
  const int64_t rows = a.shape[a.rank() - 2];
  const int64_t length = a.shape.back();
  const int64_t columns = b.shape.back();
  raise_unless(length == b.shape[b.rank() - 2], "the inner extents differ");
  Shape shape =
      broadcast_shapes({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  for (Array* factor : {&a, &b}) {
    Shape full = shape;
    full.insert(full.end(), factor->shape.end() - 2, factor->shape.end());
    factor->strides = contiguous_strides(factor->shape);
    *factor = factor->broadcast_to(full).copy();
  }
  if (!a_is_vector) shape.push_back(rows);
  if (!b_is_vector) shape.push_back(columns);
  Array result = call.result(shape);
  require_modelled(result.size() * length <= kMostProducts, "more than 2^22 products");
  for (int64_t i = 0, size = result.size(); length > 0 && i < size; ++i) {
    const int64_t batch = i / (rows * columns);
    result[i] = inner_product(call, &a[i / columns * length], 1,
                              &b[batch * length * columns + i % columns], columns, length);
  }
  for (Element& element : result.storage->elements) {
    if (!is_integral(call.dtype)) element.real = with_either_zero(element.real);
  }
  return Value::of(std::move(result));
}

Value dot(Call call) {
  require_modelled(call.raw(0).rank() == 1 && call.raw(1).shape == call.raw(0).shape,
                   "a dot of non-vectors");
  return matrix_product(call, call.operand(0), call.operand(1));
}

Value outer(Call call) {
  Array a = call.operand(0);
  Array b = call.operand(1);
  require_modelled(a.rank() == 1 && b.rank() == 1, "an outer product of non-vectors");
  a.shape.push_back(1);
  b.shape.insert(b.shape.begin(), 1);
  return matrix_product(call, std::move(a), std::move(b));
}

Value linear(Call call) {
  Array weight = call.raw(1);
  require_modelled(weight.rank() == 2, "weights that are not a matrix");
  std::swap(weight.shape[0], weight.shape[1]);
  std::swap(weight.strides[0], weight.strides[1]);
  return matrix_product(call, call.operand(0), weight.copy());
}

Value trace(Call call) {
  const Array x = call.operand(0);
  require_modelled(x.rank() == 2, "a trace of a non-matrix");
  std::vector<Real> diagonal(std::min(x.shape[0], x.shape[1]));
  for (size_t i = 0; i < diagonal.size(); ++i) diagonal[i] = call.in(x[i * x.shape[1] + i].real);
  return Value::scalar(Container::kTensor, call.result_dtype, {sum(call.in, diagonal)});
}

}  // namespace

Rows linear_algebra_operators() {
  using enum Result;
  return {
      {"matmul",
       {kX, {"y", Role::kMatrix}},
       kNumbers,
       kSame,
       [](Call call) { return matrix_product(call, call.operand(0), call.operand(1)); }},
      {"dot", {kX, {"y", Role::kMatching}}, kNumbers, kSame, dot},
      of_rank(1, {"outer", {kX, {"y", Role::kVector}}, kNumbers, kSame, outer}),
      {"linear", {kX, {"weight", Role::kWeight}}, kFloats, kSame, linear},
      of_rank(2, {"trace", {kX}, kSignedReals, kWidened, trace}),
  };
}

}  // namespace tensorsift
