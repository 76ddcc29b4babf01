#include "engine/program/fused_kernel.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/core/device_backend.h"
#include "engine/faults/programs.h"

namespace tensorsift::engine::ir {
namespace {

// The longest keeps a chain's intermediates in the cache. Shorter ones cost a little, but give the
// small tensors of tests and fuzzing several blocks and a tail, as large tensors have.
int64_t block_length(int64_t count) {
  return std::clamp<int64_t>(std::bit_floor<uint64_t>(count / 2), 256, 4096);
}

// An operand, broadcast to the chain's shape, which gives its elements in C order.
class Source {
 public:
  Source(Value value, const Tensor& operand, const Shape& shape)
      : value_(value), operand_(operand), whole_(operand.broadcast_to(shape)) {
    if (faults::kFusionTilesBroadcastOperand.is_on()) {
      Shape tiled = operand.shape();
      tiled.insert(tiled.begin(), whole_.numel() / operand.numel());
      whole_ = operand.broadcast_to(tiled);
    }
    if (!whole_.is_contiguous()) index_.resize(whole_.rank());
    position_ = whole_.offset();
  }

  void put_next_block(int64_t length, std::vector<Argument>& values) {
    if (index_.empty()) {
      values[value_] = whole_.view({{length}, {1}, position_});
      position_ += length;
      return;
    }
    Tensor block = Tensor::zeros(whole_.dtype(), {length});
    const size_t size = item_size(whole_.dtype());
    const std::byte* from = whole_.storage().read();
    std::byte* to = block.storage().write();
    const bool has_dense_rows = whole_.strides().back() == 1;
    while (length > 0) {
      const int64_t run =
          has_dense_rows ? std::min(length, whole_.shape().back() - index_.back()) : 1;
      std::memcpy(to, from + position_ * size, run * size);
      to += run * size;
      length -= run;
      index_.back() += run - 1;
      position_ += run - 1;
      advance();
    }
    values[value_] = std::move(block);
  }

  void put_back(std::vector<Argument>& values) const { values[value_] = operand_; }

 private:
  void advance() {
    for (size_t dim = index_.size(); dim-- > 0;) {
      position_ += whole_.strides()[dim];
      if (++index_[dim] < whole_.shape()[dim]) return;
      position_ -= index_[dim] * whole_.strides()[dim];
      index_[dim] = 0;
    }
  }

  Value value_;
  Tensor operand_;
  Tensor whole_;
  std::vector<int64_t> index_;  // Of the next element; empty if they lie side by side.
  int64_t position_;
};

void run_body(const Program& program, const Operation& fused, int64_t length,
              std::vector<Argument>& values) {
  Metas block = {{.shape = {length}}};
  for (const Operation& operation : fused.body) {
    const Value result = operation.results[0];
    DType& dtype = block[0].dtype = program.meta_of(result).dtype;
    if (faults::kFusionKeepsIntegersWide.is_on() && category(dtype) == Category::kInteger &&
        std::ranges::count(fused.results, result) == 0) {
      dtype = DType::kInt64;
    }
    values[result] = operation.choice.kernel->function(arguments_of(operation, values), block)[0];
  }
}

}  // namespace

void run_fused(const Program& program, const Operation& fused, std::vector<Argument>& values) {
  if (fused.body[0].choice.key.backend == Backend::kCuda) {
    return linked_device_backend()->run_fused(program, fused, values);
  }
  const Shape& shape = program.meta_of(fused.body[0].results[0]).shape;
  std::vector<Source> sources;
  fused.for_each_value([&](Value value) {
    // Scalars and 0-d tensors are left whole, since they count for less in promotion.
    const auto* operand = std::get_if<Tensor>(&values[value]);
    if (operand != nullptr &&
        (operand->rank() > 0 || faults::kFusionExpandsZeroDimOperand.is_on())) {
      sources.emplace_back(value, *operand, shape);
    }
  });
  Tensors results;
  for (const Value result : fused.results)
    results.push_back(Tensor::zeros(program.meta_of(result).dtype, shape));

  int64_t count = element_count(shape);
  const int64_t block = block_length(count);
  if (faults::kFusionSkipsTail.is_on() && count > block) count -= count % block;
  for (int64_t start = 0; start < count; start += block) {
    const int64_t length = std::min(block, count - start);
    for (Source& source : sources) source.put_next_block(length, values);
    run_body(program, fused, length, values);
    for (size_t i = 0; i < results.size(); ++i) {
      const size_t size = item_size(results[i].dtype());
      std::memcpy(results[i].storage().write() + start * size,
                  std::get<Tensor>(values[fused.results[i]]).storage().read(), length * size);
    }
  }

  for (const Source& source : sources) source.put_back(values);
  for (size_t i = 0; i < results.size(); ++i) values[fused.results[i]] = results[i];
}

}  // namespace tensorsift::engine::ir
