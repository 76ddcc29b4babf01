// The first GPU that CUDA_VISIBLE_DEVICES leaves, through the CUDA runtime.
#ifdef TENSORSIFT_HAS_TOOLKIT

#include <cuda_runtime_api.h>

#include <string>

#include "cuda/runtime/runtime.h"
#include "cuda/toolkit/radix_sort.h"

namespace tensorsift::cuda {
namespace {

std::string describe(cudaError_t error) {
  return std::string(cudaGetErrorName(error)) + " (" + cudaGetErrorString(error) + ")";
}

// A kernel's error is reported by whichever call comes after it.
void check(cudaError_t error, const char* call) {
  if (error != cudaSuccess) end_with_cuda_error(describe(error) + ", reported by " + call);
}

class Gpu final : public Runtime {
 public:
  // This makes the context, so it can fail on a GPU that the probe found.
  Gpu() {
    const cudaError_t error = cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking);
    if (error == cudaSuccess) return;
    end_with_cuda_error("cannot start on the GPU: " + describe(error) +
                        ". Each process needs a context there: if the GPU is full or in "
                        "exclusive mode, run fewer processes, or use the CPU");
  }

  std::byte* allocate(Side side, size_t size) override {
    void* memory = nullptr;
    const cudaError_t error =
        side == Side::kDevice ? cudaMalloc(&memory, size) : cudaMallocHost(&memory, size);
    if (error == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // Clears it, or CUB would report it as its own.
      return nullptr;
    }
    check(error, "an allocation");
    return static_cast<std::byte*>(memory);
  }

  void release(Side side, std::byte* memory) override {
    check(side == Side::kDevice ? cudaFree(memory) : cudaFreeHost(memory), "cudaFree");
  }

  size_t sort_scratch_size(int64_t count) override {
    size_t size = 0;
    check(radix_sort(nullptr, size, nullptr, nullptr, nullptr, nullptr, count, stream_), "CUB");
    return size;
  }

  void zero(std::byte* device, size_t size) override {
    check(cudaMemsetAsync(device, 0, size, stream_), "cudaMemsetAsync");
  }

  void upload(std::byte* device, const std::byte* pinned, size_t size) override {
    check(cudaMemcpyAsync(device, pinned, size, cudaMemcpyHostToDevice, stream_), "an upload");
  }

  void download(std::byte* pinned, const std::byte* device, size_t size) override {
    check(cudaMemcpyAsync(pinned, device, size, cudaMemcpyDeviceToHost, stream_), "a download");
  }

  void launch(const Launch& launch) override {
    void* parameters[] = {const_cast<void*>(launch.kernel)};
    check(cudaLaunchKernel(launch.gpu_entry, dim3(launch.grid.blocks), dim3(launch.grid.threads),
                           parameters, 0, stream_),
          "cudaLaunchKernel");
  }

  void sort(const PairSort& pairs) override {
    size_t size = pairs.scratch_size;
    check(radix_sort(pairs.scratch, size, pairs.keys, pairs.sorted_keys, pairs.values,
                     pairs.sorted_values, pairs.count, stream_),
          "CUB");
  }

  void synchronize() override { check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize"); }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace

std::unique_ptr<Runtime> start_gpu() { return std::make_unique<Gpu>(); }

}  // namespace tensorsift::cuda

#endif
