// The few calls that differ between a GPU and the simulated device.
#pragma once

#include <memory>
#include <string_view>

#include "cuda/runtime/entry.h"
#include "engine/device.h"

namespace tensorsift::cuda {

enum class Side { kDevice, kPinnedHost };

// Device addresses for a stable sort of `count` pairs by key.
struct PairSort {
  const int64_t* keys;
  const int64_t* values;
  int64_t* sorted_keys;
  int64_t* sorted_values;
  int64_t count;
  std::byte* scratch;
  size_t scratch_size;
};

// One stream. Work on it happens in order, at some time before the next `synchronize` returns.
class Runtime {
 public:
  virtual ~Runtime() = default;

  // Null if there is no room.
  virtual std::byte* allocate(Side side, size_t size) = 0;
  // No queued work may use it.
  virtual void release(Side side, std::byte* memory) = 0;
  virtual size_t sort_scratch_size(int64_t count) = 0;

  virtual void zero(std::byte* device, size_t size) = 0;
  virtual void upload(std::byte* device, const std::byte* pinned, size_t size) = 0;
  virtual void download(std::byte* pinned, const std::byte* device, size_t size) = 0;
  virtual void launch(const Launch& launch) = 0;
  virtual void sort(const PairSort& pairs) = 0;
  virtual void synchronize() = 0;
};

// Leaves CUDA unstarted in this process.
engine::CudaStatus gpu_status();
std::unique_ptr<Runtime> start_gpu();
std::unique_ptr<Runtime> start_simulator();

// Prints it and aborts, since CUDA cannot be used again after an error in a kernel.
[[noreturn]] void end_with_cuda_error(std::string_view what);

}  // namespace tensorsift::cuda
