// Operators that are a few elementwise steps.
#include "cuda/ops/families.h"
#include "engine/autodiff/term.h"
#include "engine/ops/paddle/families.h"
#include "engine/ops/views.h"

namespace tensorsift::cuda {
namespace {

using engine::autodiff::Term;

Tensors diff(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const size_t dim = engine::wrap_dim(int_at(arguments, 1), x.rank());
  const int64_t length = results[0].shape[dim];
  return {map("sub"_fn, {slab(x, dim, 1, length), slab(x, dim, 0, length)}, x.dtype(), results[0])};
}

// `keeps` compares the column of the diagonal in each row with that of each element.
engine::Kernel::Function triangle(Function keeps) {
  return [keeps](Arguments arguments, const Metas& results) -> Tensors {
    const Tensor& x = tensor_at(arguments, 0);
    const int64_t rows = x.shape()[x.rank() - 2];
    const int64_t columns = x.shape().back();
    const Tensor edge =
        counted({DType::kInt64, {rows, 1}}, std::clamp(int_at(arguments, 1), -rows, columns));
    const Tensor kept = map(keeps, {edge, counted({DType::kInt64, {columns}}, 0)}, DType::kInt64,
                            {DType::kBool, {rows, columns}});
    return {map("where"_fn, {kept, x, false}, x.dtype(), results[0])};
  };
}

// 16-bit floats are rounded only at the end.
Tensors add_n(Arguments arguments, const Metas& results) {
  const DType dtype = results[0].dtype;
  Tensor total =
      zeros({is_integral(dtype) ? dtype : promote(dtype, DType::kFloat32), results[0].shape});
  for (const Argument& argument : arguments) {
    for (const Tensor& x : tensors_in(argument)) {
      if (x.numel() > 0) total = map("add"_fn, {total, x}, total.dtype(), total.meta());
    }
  }
  return {total.dtype() == dtype ? total : copy_as(total, dtype)};
}

// In float64. With a master copy of the parameters there are three results.
Tensors sparse_momentum(Arguments arguments, const Metas& results) {
  enum : size_t { kParameter, kAxis, kPositions, kGrad, kVelocity, kRate, kMaster };
  enum : size_t { kMu, kNesterov, kDecay, kRescale, kAttributeCount };
  const Arguments attributes = arguments.last(kAttributeCount);
  const auto wide = [&](size_t i) {
    return converted(Term(tensor_at(arguments, i)), DType::kFloat64);
  };
  const auto attribute = [&](size_t i) { return engine::attribute_at(attributes, i); };
  const Term x = wide(results.size() == 3 ? kMaster : kParameter);
  Term grad =
      spread_slices(tensor_at(arguments, kGrad), engine::wrap_dim(int_at(arguments, kAxis), 2),
                    tensor_at(arguments, kPositions), x.meta());
  grad = grad * attribute(kRescale);
  if (attribute(kDecay) != 0) grad = grad + attribute(kDecay) * x;
  const Term velocity = attribute(kMu) * wide(kVelocity) + grad;
  const Term direction =
      bool_at(attributes, kNesterov) ? grad + attribute(kMu) * velocity : velocity;
  const Term moved = x - wide(kRate) * direction;
  Tensors updated;
  updated.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    updated.push_back(copy_as(i == 1 ? velocity : moved, results[i].dtype));
  }
  return updated;
}

}  // namespace

void add_composed(Kernels& kernels) {
  constexpr Placement::Kind kComposed = Placement::Kind::kComposed;
  kernels.insert({
      {"diff", {diff, kComposed}},
      {"tril", {triangle("ge"_fn), kComposed}},
      {"triu", {triangle("le"_fn), kComposed}},
      {"add_n", {add_n, kComposed}},
      {"accumulate", {add_n, kComposed}},
      {"sparse_momentum", {sparse_momentum, kComposed}},
      {"sparse_momentum_master", {sparse_momentum, kComposed}},
  });
}

}  // namespace tensorsift::cuda
