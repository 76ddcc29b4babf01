#pragma once

#include <algorithm>
#include <type_traits>

#include "cuda/runtime/entry.h"

namespace tensorsift::cuda {

inline constexpr int kWarp = 32;
inline constexpr int kBlockThreads = 128;

// A thread for each of `count` elements, and some over.
inline Grid grid_for(int64_t count) {
  const int threads =
      std::clamp<int64_t>((count + kWarp - 1) / kWarp * kWarp, kWarp, kBlockThreads);
  return {(count + threads - 1) / threads, threads};
}

// Does nothing for an empty grid.
void enqueue(const Launch& launch);

// Queues the kernel, and returns without waiting for it.
template <typename Kernel>
void launch(const Kernel& kernel, Grid grid) {
  static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= 4096);
  constexpr bool kHasBarriers = requires { requires Kernel::kHasBarriers; };
  enqueue(
      {gpu_entry<Kernel>(), simulated_entry<Kernel>, kHasBarriers, &kernel, sizeof kernel, grid});
}

}  // namespace tensorsift::cuda
