// Runs the threads of a grid on the host, one at a time.
#pragma once

#include "cuda/runtime/entry.h"

namespace tensorsift::cuda {

struct SimulatedThread {
  int64_t block;
  int index;
  int block_threads;
};

// The one that is running.
extern SimulatedThread simulated_thread;

// Each thread runs to its next barrier before another starts. So a kernel with a race gives a wrong
// result in one of the two orders, every time.
enum class ThreadOrder { kLastFirst, kFirstFirst };
void set_thread_order(ThreadOrder order);

void run_simulated_grid(const Launch& launch);

void simulated_barrier();
// Holds rubbish when each block starts.
void* simulated_shared_memory(size_t size);
[[noreturn]] void simulated_trap(const char* what);

}  // namespace tensorsift::cuda
