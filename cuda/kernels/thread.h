// What a kernel sees of the device. nvcc compiles kernels for the GPU, and the host's compiler
// compiles the same source for the simulated device.
#pragma once

#include <cstdint>

#include "cuda/runtime/entry.h"
#include "cuda/runtime/simulated_threads.h"

#ifdef __CUDACC__
#define TENSORSIFT_DEVICE __device__
#else
#define TENSORSIFT_DEVICE
#endif

namespace tensorsift::cuda {

#ifdef __CUDACC__

static __device__ inline int thread_index() { return threadIdx.x; }
static __device__ inline int block_threads() { return blockDim.x; }
static __device__ inline int64_t block_index() { return blockIdx.x; }
static __device__ inline void barrier() { __syncthreads(); }

// A kernel may use one type.
template <typename T>
static __device__ T& shared_memory() {
  __shared__ T memory;
  return memory;
}

// Makes `run(const Kernel&)` launchable.
#define TENSORSIFT_KERNEL(Kernel)                             \
  __global__ void __launch_bounds__(kMostThreads)             \
      Kernel##_entry(const __grid_constant__ Kernel kernel) { \
    run(kernel);                                              \
  }                                                           \
  template <>                                                 \
  const void* gpu_entry<Kernel>() {                           \
    return reinterpret_cast<const void*>(Kernel##_entry);     \
  }

#else

inline int thread_index() { return simulated_thread.index; }
inline int block_threads() { return simulated_thread.block_threads; }
inline int64_t block_index() { return simulated_thread.block; }
inline void barrier() { simulated_barrier(); }

template <typename T>
T& shared_memory() {
  return *static_cast<T*>(simulated_shared_memory(sizeof(T)));
}

#ifdef TENSORSIFT_HAS_TOOLKIT
#define TENSORSIFT_MISSING_GPU_ENTRY(Kernel)
#else
#define TENSORSIFT_MISSING_GPU_ENTRY(Kernel) \
  template <>                                \
  const void* gpu_entry<Kernel>() {          \
    return nullptr;                          \
  }
#endif

#define TENSORSIFT_KERNEL(Kernel)                    \
  TENSORSIFT_MISSING_GPU_ENTRY(Kernel)               \
  template <>                                        \
  void simulated_entry<Kernel>(const void* kernel) { \
    run(*static_cast<const Kernel*>(kernel));        \
  }

#endif

static TENSORSIFT_DEVICE inline int64_t global_thread() {
  return block_index() * block_threads() + thread_index();
}

}  // namespace tensorsift::cuda
