// Operators that order or match elements. NaN is greatest, and ties keep their order.
#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/faults/kernels.h"
#include "engine/ops/rows.h"
#include "engine/ops/views.h"

namespace tensorsift::engine {
namespace {

// Keys order as the elements do, so one sort serves every dtype.
using Key = uint64_t;
constexpr Key kSignBit = Key{1} << 63;
constexpr Key kNanKey = ~Key{0};

Key key_of(int64_t value) { return static_cast<Key>(value) ^ kSignBit; }

Key key_of(double value) {
  if (std::isnan(value)) return kNanKey;
  const auto bits = std::bit_cast<Key>(value + 0.0);  // Both zeros get one key.
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

template <typename T>
std::vector<Key> load_keys(const Tensor& tensor) {
  const std::vector<T> values = load<T>(tensor);
  std::vector<Key> keys(values.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = key_of(values[i]);
  return keys;
}

std::vector<Key> keys_of(const Tensor& tensor) {
  return category(tensor.dtype()) == Category::kFloat ? load_keys<double>(tensor)
                                                      : load_keys<int64_t>(tensor);
}

// The part of each sorted row that is wanted.
struct Selection {
  size_t dim;
  bool descending;
  int64_t first;
  int64_t count;
};

int64_t row_length(const Tensor& x, size_t dim) { return x.rank() == 0 ? 1 : x.shape()[dim]; }

Shape selected_shape(const Tensor& x, const Selection& selection) {
  kOrdered.check(x.dtype());
  if (selection.first < 0 || selection.count < 0 ||
      selection.count > row_length(x, selection.dim) - selection.first ||
      (x.rank() == 0 && selection.count == 0)) {
    fail(ErrorKind::kRuntime, "k is out of range");
  }
  Shape shape = x.shape();
  if (!shape.empty()) shape[selection.dim] = selection.count;
  return shape;
}

// The values, and the positions that they had.
Tensors select_sorted(const Tensor& x, const Selection& selection) {
  const std::vector<bool> along = dim_mask({static_cast<int64_t>(selection.dim)}, x.rank());
  const Rows rows(x, along);
  const std::vector<Key> keys = keys_of(rows.view);
  const std::vector<int64_t> addresses = rows.view.positions();
  std::vector<std::pair<Key, int64_t>> order(rows.length);
  std::vector<int64_t> positions;
  std::vector<int64_t> sources;
  for (size_t start = 0; start < keys.size(); start += rows.length) {
    for (int64_t i = 0; i < rows.length; ++i) {
      order[i] = {selection.descending ? ~keys[start + i] : keys[start + i], i};
    }
    const auto end = order.begin() + selection.first + selection.count;
    std::nth_element(order.begin(), end, order.end());
    std::sort(order.begin(), end);
    if (faults::kDescendingSortReversesTies.is_on() && selection.descending) {
      for (auto& entry : order) entry.first = ~entry.first;
      std::sort(order.rbegin(), order.rend());
    }
    for (auto entry = order.begin() + selection.first; entry != end; ++entry) {
      positions.push_back(entry->second);
      sources.push_back(addresses[start + entry->second]);
    }
  }
  const Shape shape = selected_shape(x, selection);
  Tensors results = {Tensor::zeros(x.dtype(), shape), Tensor::zeros(DType::kInt64, shape)};
  copy_elements(Rows(results[0], along).view, x, sources);
  store(Rows(results[1], along).view, positions);
  return results;
}

Selection whole_rows(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const size_t dim = wrap_dim(int_at(arguments, 1), x.rank());
  return {dim, bool_at(arguments, 2), 0, row_length(x, dim)};
}

Selection top_k(Arguments arguments) {
  const size_t dim = wrap_dim(int_at(arguments, 2), tensor_at(arguments, 0).rank());
  return {dim, bool_at(arguments, 3), 0, int_at(arguments, 1)};
}

Selection kth(Arguments arguments) {
  const size_t dim = wrap_dim(int_at(arguments, 2), tensor_at(arguments, 0).rank());
  return {dim, false, std::max<int64_t>(int_at(arguments, 1), 0) - 1, 1};
}

Operator sort_row(std::string_view name, bool gives_positions) {
  return {.name = std::string(name),
          .parameters = {{"x", kTensor}, {"dim", kInt, int64_t{-1}}, {"descending", kBool, false}},
          .infer = [gives_positions](Arguments arguments) -> Metas {
            const Tensor& x = tensor_at(arguments, 0);
            wrap_dim(int_at(arguments, 1), x.rank());
            kOrdered.check(x.dtype());
            return {{gives_positions ? DType::kInt64 : x.dtype(), x.shape()}};
          },
          .kernel = {[gives_positions](Arguments arguments, const Metas&) -> Tensors {
            return {select_sorted(tensor_at(arguments, 0), whole_rows(arguments))[gives_positions]};
          }},
          .infers_unknown_extents = true};
}

Metas infer_topk(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Shape shape = selected_shape(x, top_k(arguments));
  return {{x.dtype(), shape}, {DType::kInt64, shape}};
}

Tensors topk(Arguments arguments, const Metas&) {
  return select_sorted(tensor_at(arguments, 0), top_k(arguments));
}

Metas infer_kthvalue(Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Selection selection = kth(arguments);
  Shape shape = selected_shape(x, selection);
  if (!shape.empty()) shape.erase(shape.begin() + selection.dim);
  return {{x.dtype(), shape}};
}

Tensors kthvalue(Arguments arguments, const Metas& results) {
  return {reshaped(select_sorted(tensor_at(arguments, 0), kth(arguments))[0], results[0].shape)};
}

Metas infer_isin(Arguments arguments) {
  kRealNumbers.check(common_dtype(arguments));
  return {{DType::kBool, tensor_at(arguments, 0).shape()}};
}

Tensors isin(Arguments arguments, const Metas& results) {
  const DType dtype = common_dtype(arguments);
  const auto keys_at = [&](size_t i) {
    return keys_of(promoted(arguments[i], dtype, tensor_at(arguments, i).shape()));
  };
  std::vector<Key> members = keys_at(1);
  if (category(dtype) == Category::kFloat) std::erase(members, kNanKey);
  std::sort(members.begin(), members.end());
  const std::vector<Key> keys = keys_at(0);
  std::vector<int64_t> found(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    found[i] = std::binary_search(members.begin(), members.end(), keys[i]);
  }
  return {make_tensor(results[0], found)};
}

}  // namespace

void add_sorting(Table& table) {
  const Parameter x{"x", kTensor};
  const Parameter dim{"dim", kInt, int64_t{-1}};
  table.push_back(sort_row("sort", false));
  table.push_back(sort_row("argsort", true));
  table.push_back(sort_row("stable_argsort", true));
  table.push_back({.name = "topk",
                   .parameters = {x, {"k", kInt}, dim, {"largest", kBool, true}},
                   .infer = infer_topk,
                   .kernel = {topk},
                   .result_count = 2});
  table.push_back({.name = "kthvalue",
                   .parameters = {x, {"k", kInt}, dim},
                   .infer = infer_kthvalue,
                   .kernel = {kthvalue}});
  table.push_back({.name = "isin",
                   .parameters = {x, {"y", kTensor}},
                   .infer = infer_isin,
                   .kernel = {isin},
                   .infers_unknown_extents = true});
}

}  // namespace tensorsift::engine
