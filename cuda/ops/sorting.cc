// Operators that sort or search.
#include <bit>

#include "cuda/ops/families.h"
#include "cuda/runtime/stream.h"
#include "engine/ops/rows.h"
#include "engine/ops/views.h"

namespace tensorsift::cuda {
namespace {

using engine::Rows, engine::wrap_dim;

Meta positions_like(const Tensor& x) { return {DType::kInt64, x.shape()}; }

// Contiguous, in the shape of `rows.view`.
Tensor order_of_long_rows(const Rows& rows, bool descending) {
  const Meta meta = positions_like(rows.view);
  const Tensor keys = zeros(meta), positions = zeros(meta), sorted_keys = zeros(meta);
  Tensor order = zeros(meta);
  launch(SortPairs{input(rows.view), output(keys), output(positions), keys.numel(), rows.length,
                   descending},
         grid_for(keys.numel()));
  for (int64_t start = 0; start < keys.numel(); start += rows.length) {
    stream().sort({.keys = &cell<int64_t>(input(keys), start),
                   .values = &cell<int64_t>(input(positions), start),
                   .sorted_keys = &cell<int64_t>(output(sorted_keys), start),
                   .sorted_values = &cell<int64_t>(output(order), start),
                   .count = rows.length});
  }
  return order;
}

Tensor search(const Tensor& sorted, const Tensor& queries, DType dtype) {
  Tensor result = zeros({dtype, queries.shape()});
  launch(Search{input(sorted), input(queries), output(result), result.numel(), sorted.numel(),
                dtype == DType::kInt64},
         grid_for(result.numel()));
  return result;
}

// The positions of `count` elements of each sorted row, from the one of rank `first`.
Tensor ranked(const Tensor& x, size_t dim, bool descending, int64_t first, int64_t count) {
  const Tensor order = sorted_order(x, dim, descending);
  return x.rank() == 0 ? order : slab(order, dim, first, count);
}

Tensors argsort(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  return {sorted_order(x, wrap_dim(int_at(arguments, 1), x.rank()), bool_at(arguments, 2))};
}

Tensors sort(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  return {gather(x, wrap_dim(int_at(arguments, 1), x.rank()), argsort(arguments, results)[0])};
}

Tensors topk(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  const size_t dim = wrap_dim(int_at(arguments, 2), x.rank());
  const Tensor order = ranked(x, dim, bool_at(arguments, 3), 0, int_at(arguments, 1));
  return {gather(x, dim, order), copy_as(order, order.dtype())};
}

Tensors kthvalue(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const size_t dim = wrap_dim(int_at(arguments, 2), x.rank());
  const Tensor order = ranked(x, dim, false, int_at(arguments, 1) - 1, 1);
  return {reshaped(gather(x, dim, order), results[0].shape)};
}

Tensors isin(Arguments arguments, const Metas&) {
  const Tensor& y = tensor_at(arguments, 1);
  const Tensor members = flattened(promoted(y, common_dtype(arguments), y.shape()));
  const Tensor sorted = gather(members, 0, sorted_order(members, 0, false));
  return {search(sorted, tensor_at(arguments, 0), DType::kBool)};
}

// The sorted kernel. A value starts wherever an element differs from the one before it.
Tensors unique(Arguments arguments, const Metas& results) {
  const Tensor x = flattened(tensor_at(arguments, 0));
  if (x.numel() == 0) return {zeros(x.meta()), zeros(results[1])};
  const Tensor order = sorted_order(x, 0, false);
  const Tensor sorted = gather(x, 0, order);
  const int64_t rest = x.numel() - 1;
  const Tensor starts = zeros({DType::kBool, x.shape()});
  assign(slab(starts, 0, 1, rest),
         map("ne"_fn, {slab(sorted, 0, 1, rest), slab(sorted, 0, 0, rest)}, x.dtype(),
             {DType::kBool, {rest}}));
  const Tensor ranks = scan(Fold::kSum, starts, 0, DType::kInt64);
  const Tensor inverse = scatter(zeros(results[1]), order, ranks, 0, false);
  assign(slab(starts, 0, 0, 1), engine::as_tensor(true));
  return {gather(sorted, 0, true_positions(starts)), inverse};
}

}  // namespace

Tensor sorted_order(const Tensor& x, size_t dim, bool descending) {
  const std::vector<bool> along = engine::dim_mask({static_cast<int64_t>(dim)}, x.rank());
  const Rows rows(x, along);
  Tensor order = zeros(positions_like(x));
  const Tensor order_rows = Rows(order, along).view;
  if (x.numel() == 0) return order;
  if (rows.length > SortRows::kLongest) {
    assign(order_rows, order_of_long_rows(rows, descending));
    return order;
  }
  const int length = rows.length;
  const int padded = std::bit_ceil<unsigned>(length);
  launch(SortRows{input(rows.view), output(order_rows), length, padded, descending},
         {rows.count, std::clamp(padded / 2, 1, kBlockThreads)});
  return order;
}

// The nth true element is where the running count first reaches n.
Tensor true_positions(const Tensor& x) {
  if (x.numel() == 0) return zeros({DType::kInt64, {0}});
  const Tensor counts = scan(Fold::kSum, flattened(copy_as(x, DType::kBool)), 0, DType::kInt64);
  const Tensor last = copy_as(slab(counts, 0, x.numel() - 1, 1), DType::kInt64);
  const Tensor ranks = counted({DType::kInt64, {engine::load<int64_t>(last)[0]}}, 1);
  return search(counts, ranks, DType::kInt64);
}

void add_sorting(Kernels& kernels) {
  kernels.insert({
      {"sort", {sort}},
      {"argsort", {argsort}},
      {"stable_argsort", {argsort}},
      {"topk", {topk}},
      {"kthvalue", {kthvalue}},
      {"isin", {isin}},
      {"unique", {unique, Placement::Kind::kComposed}},
  });
}

}  // namespace tensorsift::cuda
