// Operators that repeat or regroup slices.
#include "engine/ops/paddle/families.h"
#include "engine/ops/views.h"

namespace tensorsift::engine {
namespace {

void check_repeats(int64_t repeats, int64_t least) {
  // The upper limit keeps the length of the result from overflowing.
  if (repeats < least || repeats > INT32_MAX) fail(ErrorKind::kValue, "repeats is out of range");
}

Metas infer_repeat_interleave(Arguments arguments) {
  Meta result = tensor_at(arguments, 0).meta();
  if (result.shape.empty()) fail(ErrorKind::kValue, "a 0-d tensor has no slices");
  int64_t& extent = result.shape[wrap_dim(int_at(arguments, 2), result.shape.size())];
  if (const auto* repeats = std::get_if<int64_t>(&arguments[1])) {
    check_repeats(*repeats, 1);
    extent = element_count({extent, *repeats});
    return {result};
  }
  const Tensor repeats = as_tensor(arguments[1]);
  check_index_vector(repeats);
  if (repeats.numel() != extent) fail(ErrorKind::kValue, "repeats needs one entry per slice");
  extent = kUnknownExtent;
  return {result};
}

Tensors repeat_interleave(Arguments arguments, const Metas&) {
  const Tensor& x = tensor_at(arguments, 0);
  const size_t dim = wrap_dim(int_at(arguments, 2), x.rank());
  return {take_slices(x, dim, repeated_positions(arguments[1], x.shape()[dim]))};
}

bool has_tensor_repeats(Arguments arguments) { return is_tensor(arguments[1]); }

const Kernel* choose_repeat_kernel(Arguments arguments) {
  static const Kernel by_tensor{repeat_interleave, "repeat_interleave_with_tensor_index"};
  return has_tensor_repeats(arguments) ? &by_tensor : nullptr;
}

struct ImageDims {
  size_t channel, height, width;
};

ImageDims image_dims(bool channels_last) {
  return channels_last ? ImageDims{3, 1, 2} : ImageDims{1, 2, 3};
}

Metas infer_pixel_unshuffle(Arguments arguments) {
  Meta result = tensor_at(arguments, 0).meta();
  Shape& shape = result.shape;
  const int64_t factor = int_at(arguments, 1);
  const auto [channel, height, width] = image_dims(bool_at(arguments, 2));
  if (shape.size() != 4 || factor < 1 || shape[height] % factor != 0 ||
      shape[width] % factor != 0) {
    fail(ErrorKind::kValue, "expected 4 dims, with a height and width that the factor divides");
  }
  shape[channel] = element_count({shape[channel], factor, factor});
  shape[height] /= factor;
  shape[width] /= factor;
  return {result};
}

Tensors pixel_unshuffle(Arguments arguments, const Metas& results) {
  const Tensor& x = tensor_at(arguments, 0);
  const int64_t factor = int_at(arguments, 1);
  const auto [channel, height, width] = image_dims(bool_at(arguments, 2));
  // A view of the blocks, with the row and column within a block right after the channel.
  Layout blocks = x.layout();
  for (const size_t dim : {height, width}) {
    blocks.shape[dim] /= factor;
    blocks.strides[dim] *= factor;
  }
  blocks.shape.insert(blocks.shape.begin() + channel + 1, {factor, factor});
  blocks.strides.insert(blocks.strides.begin() + channel + 1,
                        {x.strides()[height], x.strides()[width]});
  return {reshaped(copy_as(x.view(std::move(blocks)), x.dtype()), results[0].shape)};
}

}  // namespace

std::vector<int64_t> repeated_positions(const Argument& repeats, int64_t extent) {
  std::vector<int64_t> positions;
  int64_t slice = 0;
  for (const int64_t count : load<int64_t>(as_tensor(repeats).broadcast_to({extent}))) {
    check_repeats(count, 0);
    positions.insert(positions.end(), count, slice++);
  }
  return positions;
}

void add_slices(Table& table) {
  table.push_back({.name = "repeat_interleave",
                   .parameters = {{"x", kTensor}, {"repeats", kOperand}, {"dim", kInt}},
                   .infer = infer_repeat_interleave,
                   .kernel = {repeat_interleave},
                   .choose_kernel = choose_repeat_kernel,
                   .fails_on_data = has_tensor_repeats});
  table.push_back(
      {.name = "pixel_unshuffle",
       .parameters = {{"x", kTensor}, {"factor", kInt}, {"channels_last", kBool, false}},
       .infer = infer_pixel_unshuffle,
       .kernel = {pixel_unshuffle}});
}

}  // namespace tensorsift::engine
