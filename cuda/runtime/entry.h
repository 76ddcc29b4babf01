// The two compiled forms of a kernel. TENSORSIFT_KERNEL defines them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tensorsift::cuda {

// Of a block. Kernels are compiled to fit so many, whatever registers they need.
inline constexpr int kMostThreads = 256;

struct Grid {
  int64_t blocks;
  int threads;
};

template <typename Kernel>
const void* gpu_entry();

// Runs one thread.
template <typename Kernel>
void simulated_entry(const void* kernel);

struct Launch {
  const void* gpu_entry;
  void (*simulated_entry)(const void* kernel);
  bool has_barriers;
  const void* kernel;  // Its parameters, which are copied.
  size_t kernel_size;
  Grid grid;
};

}  // namespace tensorsift::cuda
