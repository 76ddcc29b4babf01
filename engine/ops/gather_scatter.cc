// Operators that read or write at positions held in a tensor, or marked by one.
#include "engine/ops/arithmetic.h"
#include "engine/ops/views.h"

namespace tensorsift::engine {
namespace {

// Of the arguments (x, dim, index, ...): a vector picks whole slices along `dim`, and an index of
// x's rank picks single elements.
enum class Picks { kSlices, kElements };

Shape picked_shape(Picks picks, Arguments arguments) {
  Shape shape = tensor_at(arguments, 0).shape();
  const size_t dim = wrap_dim(int_at(arguments, 1), shape.size());
  const Tensor& index = tensor_at(arguments, 2);
  if (picks == Picks::kSlices && index.rank() > 1) {
    fail(ErrorKind::kIndex, "the index must be a vector");
  }
  check_index_dtype(index);
  bool fits =
      picks == Picks::kSlices ? !shape.empty() || index.numel() == 1 : index.rank() == shape.size();
  for (size_t i = 0; fits && i < shape.size(); ++i) {
    if (picks == Picks::kElements) {
      fits = i == dim || index.shape()[i] <= shape[i];
      shape[i] = index.shape()[i];
    } else if (i == dim) {
      shape[i] = index.numel();
    }
  }
  if (!fits) fail(ErrorKind::kRuntime, "the shape of the index does not fit the tensor");
  return shape;
}

// Where in the storage of `x` the picked elements are.
std::vector<int64_t> addresses(Picks picks, const Tensor& x, int64_t given_dim, const Tensor& index,
                               const Shape& picked) {
  const size_t dim = wrap_dim(given_dim, x.rank());
  Layout origins{picked, x.strides(), x.offset()};
  Layout grid = index.layout();
  if (picks == Picks::kSlices) grid = {picked, Strides(x.rank()), index.offset()};
  int64_t extent = 1;
  int64_t stride = 0;
  if (x.rank() > 0) {
    extent = x.shape()[dim];
    stride = std::exchange(origins.strides[dim], 0);
    if (picks == Picks::kSlices && index.rank() > 0) grid.strides[dim] = index.strides()[0];
  }
  std::vector<int64_t> result = x.view(std::move(origins)).positions();
  const std::vector<int64_t> positions = load<int64_t>(index.view(std::move(grid)));
  for (size_t i = 0; i < result.size(); ++i) {
    result[i] += checked_position(positions[i], extent) * stride;
  }
  return result;
}

Tensor read_at(const Tensor& x, const std::vector<int64_t>& addresses, const Shape& shape) {
  Tensor result = Tensor::zeros(x.dtype(), shape);
  copy_elements(result, x, addresses);
  return result;
}

Operator reader(const char* name, Picks picks) {
  return {
      .name = name,
      .parameters = {{"x", kTensor}, {"dim", kInt}, {"index", kTensor}},
      .infer = [picks](Arguments arguments) -> Metas {
        return {{tensor_at(arguments, 0).dtype(), picked_shape(picks, arguments)}};
      },
      .kernel = {[picks](Arguments arguments, const Metas& results) -> Tensors {
        const Tensor& x = tensor_at(arguments, 0);
        const Shape& shape = results[0].shape;
        return {read_at(
            x, addresses(picks, x, int_at(arguments, 1), tensor_at(arguments, 2), shape), shape)};
      }},
      .fails_on_data = always};
}

enum class Write { kReplace, kAdd };

// Writes go in the index's order, so the last to one place wins.
Tensors write_at(Picks picks, Write write, Arguments arguments) {
  const Tensor& x = tensor_at(arguments, 0);
  const Shape picked = picked_shape(picks, arguments);
  Tensor result = Tensor::zeros(x.dtype(), x.shape());
  const std::vector<int64_t> targets =
      addresses(picks, result, int_at(arguments, 1), tensor_at(arguments, 2), picked);
  with_compute_type(x.dtype(), [&]<typename T>(T) {
    std::vector<T> values = load<T>(x);
    const std::vector<T> source = load<T>(promoted(arguments[3], x.dtype(), picked));
    for (size_t i = 0; i < targets.size(); ++i) {
      T& value = values[targets[i]];
      value = write == Write::kAdd ? plus(value, source[i]) : source[i];
    }
    store(result, values);
  });
  return {result};
}

Operator writer(const char* name, Picks picks, Write write, const Parameter& source) {
  return {.name = name,
          .parameters = {{"x", kTensor}, {"dim", kInt}, {"index", kTensor}, source},
          .infer = [picks](Arguments arguments) -> Metas {
            const Tensor& x = tensor_at(arguments, 0);
            const Shape picked = picked_shape(picks, arguments);
            if (const auto* values = std::get_if<Tensor>(&arguments[3])) {
              check_same_dtype(x, *values);
              if (values->shape() != picked) {
                fail(ErrorKind::kRuntime, "the source must have the shape " + format_shape(picked));
              }
            }
            return {x.meta()};
          },
          .kernel = {[picks, write](Arguments arguments, const Metas&) {
            return write_at(picks, write, arguments);
          }},
          .fails_on_data = always};
}

Metas infer_take(Arguments arguments) {
  check_index_dtype(tensor_at(arguments, 1));
  return {{tensor_at(arguments, 0).dtype(), tensor_at(arguments, 1).shape()}};
}

Tensors take(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const Tensor flat = reshaped(x, {x.numel()});
  std::vector<int64_t> positions = load<int64_t>(tensor_at(arguments, 1));
  for (int64_t& at : positions) at = flat.offset() + checked_position(at, flat.shape()[0]);
  return {read_at(flat, positions, results[0].shape)};
}

// Counted in C order.
std::vector<int64_t> true_positions(const Tensor& tensor) {
  const std::vector<int64_t> truths = load<int64_t>(promoted(tensor, DType::kBool, tensor.shape()));
  std::vector<int64_t> positions;
  for (size_t i = 0; i < truths.size(); ++i) {
    if (truths[i] != 0) positions.push_back(i);
  }
  return positions;
}

Metas infer_masked_select(Arguments arguments) {
  check_mask_dtype(tensor_at(arguments, 1));
  common_shape(arguments);
  return {{tensor_at(arguments, 0).dtype(), {kUnknownExtent}}};
}

Tensors masked_select(Arguments arguments, const Metas&) {
  const Shape shape = common_shape(arguments);
  const Tensor x = tensor_at(arguments, 0).broadcast_to(shape);
  const std::vector<int64_t> all = x.positions();
  std::vector<int64_t> chosen = true_positions(tensor_at(arguments, 1).broadcast_to(shape));
  for (int64_t& at : chosen) at = all[at];
  return {read_at(x, chosen, {std::ssize(chosen)})};
}

Metas infer_nonzero(Arguments arguments) {
  return {{DType::kInt64, {kUnknownExtent, std::ssize(tensor_at(arguments, 0).shape())}}};
}

Tensors nonzero(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  const std::vector<int64_t> positions = true_positions(x);
  const Strides strides = contiguous_strides(x.shape());
  std::vector<int64_t> coordinates;
  coordinates.reserve(positions.size() * x.rank());
  for (const int64_t at : positions) {
    for (size_t dim = 0; dim < x.rank(); ++dim) {
      coordinates.push_back(at / strides[dim] % x.shape()[dim]);
    }
  }
  return {make_tensor({DType::kInt64, {std::ssize(positions), std::ssize(strides)}}, coordinates)};
}

}  // namespace

void add_gather_scatter(Table& table) {
  using enum Picks;
  using enum Write;
  const Parameter x{"x", kTensor};
  const Parameter source{"source", kTensor};
  table.push_back(reader("index_select", kSlices));
  table.push_back(reader("gather", kElements));
  add_with_in_place(table, writer("index_fill", kSlices, kReplace, {"value", kScalar}));
  add_with_in_place(table, writer("index_copy", kSlices, kReplace, source));
  add_with_in_place(table, writer("index_add", kSlices, kAdd, source));
  add_with_in_place(table, writer("scatter", kElements, kReplace, source));
  add_with_in_place(table, writer("scatter_add", kElements, kAdd, source));
  table.push_back({.name = "take",
                   .parameters = {x, {"index", kTensor}},
                   .infer = infer_take,
                   .kernel = {take},
                   .fails_on_data = always,
                   .infers_unknown_extents = true});
  table.push_back({.name = "masked_select",
                   .parameters = {x, {"mask", kTensor}},
                   .infer = infer_masked_select,
                   .kernel = {masked_select},
                   .infers_unknown_extents = true});
  table.push_back({.name = "nonzero",
                   .parameters = {x},
                   .infer = infer_nonzero,
                   .kernel = {nonzero},
                   .infers_unknown_extents = true});
}

}  // namespace tensorsift::engine
