#include "engine/program/selected_rows.h"

#include <algorithm>
#include <unordered_map>

#include "engine/faults/programs.h"
#include "engine/ops/family.h"

namespace tensorsift::engine {
namespace {

struct SelectedRows {
  std::vector<int64_t> rows;  // Distinct.
  int64_t width = 0;          // Elements in a row.
  Tensor values;
  Tensor dense;  // Once there is one it is the truth, as it may have been written to.
};

// The rows ride in the handle's deleter, where `std::get_deleter` finds them or gives null, so
// dense tensors pay nothing for this layout.
struct RowsOwner {
  std::shared_ptr<SelectedRows> rows;

  void operator()(TensorState* state) const { delete state; }
};

Tensor handle_for(const Meta& meta, std::shared_ptr<SelectedRows> rows) {
  return Tensor({new TensorState(*Tensor::placeholder(meta).state()), RowsOwner{std::move(rows)}});
}

const std::shared_ptr<SelectedRows>& rows_of(const Tensor& tensor) {
  return std::get_deleter<RowsOwner>(tensor.state())->rows;
}

bool is_still_sparse(const Tensor& tensor) {
  return is_selected_rows(tensor) && rows_of(tensor)->dense.state() == nullptr;
}

template <typename T>
void add_into(std::vector<T>& total, const Tensor& part) {
  if (!is_still_sparse(part)) {
    const std::vector<T> values = load<T>(is_selected_rows(part) ? to_dense(part) : part);
    for (size_t i = 0; i < values.size(); ++i) total[i] += values[i];
    return;
  }
  const SelectedRows& sparse = *rows_of(part);
  const std::vector<T> values = load<T>(sparse.values);
  for (size_t i = 0; i < values.size(); ++i) {
    total[sparse.rows[i / sparse.width] * sparse.width + i % sparse.width] += values[i];
  }
}

template <typename T>
Tensor sum_of(std::span<const Tensor> parts, const Meta& result) {
  std::vector<T> total(element_count(result.shape));
  for (const Tensor& part : parts) add_into(total, part);
  return make_tensor(result, total);
}

Tensor sum_of(std::span<const Tensor> parts, const Meta& result) {
  return with_compute_type(result.dtype, [&]<typename T>(T) { return sum_of<T>(parts, result); });
}

// Row `i` of `source` is added to row `places[i]` of the result.
template <typename T>
Tensor merge_rows(const Tensor& source, const std::vector<int64_t>& places, const Shape& shape) {
  const std::vector<T> values = load<T>(source);
  const int64_t width = shape[1];
  std::vector<T> merged(element_count(shape));
  for (size_t i = 0; i < values.size(); ++i) {
    T& sum = merged[places[i / width] * width + i % width];
    if (faults::kSelectedRowsKeepsLastDuplicate.is_on()) sum = T{};
    sum += values[i];
  }
  return make_tensor({source.dtype(), shape}, merged);
}

}  // namespace

bool is_selected_rows(const Tensor& tensor) {
  return tensor.is_placeholder() && std::get_deleter<RowsOwner>(tensor.state()) != nullptr;
}

bool has_selected_rows(Arguments arguments) {
  return std::ranges::any_of(arguments, [](const Argument& argument) {
    return std::ranges::any_of(tensors_in(argument), is_selected_rows);
  });
}

bool gives_selected_rows(const Definition& definition, Arguments arguments) {
  return definition.is("selected_rows") ||
         (definition.is("share_data") && has_selected_rows(arguments));
}

Tensor selected_rows_placeholder(const Meta& meta) { return handle_for(meta, nullptr); }

Tensor to_dense(const Tensor& selected_rows) {
  Tensor& dense = rows_of(selected_rows)->dense;
  if (dense.state() == nullptr) dense = sum_of({&selected_rows, 1}, selected_rows.meta());
  return dense.view(dense.layout());
}

Tensors select_rows(Arguments arguments, const Metas& results) {
  const Shape& shape = results[0].shape;
  auto sparse = std::make_shared<SelectedRows>();
  sparse->width = element_count({shape.begin() + 1, shape.end()});
  std::unordered_map<int64_t, int64_t> place_of;
  std::vector<int64_t> places;
  for (const int64_t row : load<int64_t>(tensor_at(arguments, 1))) {
    if (row < 0 || row >= shape[0]) {
      fail(ErrorKind::kIndex, "row " + std::to_string(row) + " is out of range");
    }
    const auto [entry, is_new] = place_of.try_emplace(row, std::ssize(sparse->rows));
    if (is_new) sparse->rows.push_back(row);
    places.push_back(entry->second);
  }
  sparse->values = with_compute_type(results[0].dtype, [&]<typename T>(T) {
    return merge_rows<T>(tensor_at(arguments, 0), places,
                         {std::ssize(sparse->rows), sparse->width});
  });
  return {handle_for(results[0], std::move(sparse))};
}

Tensors share_rows(Arguments arguments, const Metas& results) {
  return {handle_for(results[0], rows_of(tensor_at(arguments, 0)))};
}

Tensors add_rows(Arguments arguments, const Metas& results) {
  return {sum_of(tensors_in(arguments[0]), results[0])};
}

}  // namespace tensorsift::engine
