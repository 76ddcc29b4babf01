#include "cuda/runtime/simulated_threads.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "cuda/runtime/runtime.h"

namespace tensorsift::cuda {

SimulatedThread simulated_thread;

namespace {

constexpr size_t kStackSize = size_t{64} * 1024;
constexpr size_t kSharedSize = size_t{48} * 1024;  // What a GPU gives a block unasked.
// As a double and as an integer it is huge, and as a bool it is still valid.
constexpr std::array<uint8_t, 8> kRubbish = {1, 0x5a, 0x5a, 0x5a, 0x5a, 0x5a, 0x5a, 0x5a};

// A stack of its own lets a thread stop at a barrier, however deep in calls that is.
struct Fiber {
  ucontext_t context;
  bool is_waiting = false;
  std::array<std::byte, kStackSize> stack;
};

ThreadOrder thread_order = ThreadOrder::kLastFirst;
const Launch* running = nullptr;
ucontext_t scheduler;
std::array<std::unique_ptr<Fiber>, kMostThreads> fibers;
alignas(16) std::array<uint8_t, kSharedSize> shared;
size_t shared_in_use = 0;

int64_t in_order(int64_t turn, int64_t count) {
  return thread_order == ThreadOrder::kFirstFirst ? turn : count - 1 - turn;
}

void yield(bool is_waiting) {
  Fiber& fiber = *fibers[simulated_thread.index];
  fiber.is_waiting = is_waiting;
  swapcontext(&fiber.context, &scheduler);
}

// A fiber serves the same thread of every block.
[[noreturn]] void serve() {
  while (true) {
    running->simulated_entry(running->kernel);
    yield(false);
  }
}

Fiber& fiber_of(int thread) {
  std::unique_ptr<Fiber>& fiber = fibers[thread];
  if (fiber == nullptr) {
    fiber = std::make_unique_for_overwrite<Fiber>();
    getcontext(&fiber->context);
    fiber->context.uc_stack = {.ss_sp = fiber->stack.data(), .ss_size = kStackSize};
    fiber->context.uc_link = nullptr;
    makecontext(&fiber->context, serve, 0);
  }
  return *fiber;
}

bool needs_fibers() { return running->has_barriers && running->grid.threads > 1; }

void run_block() {
  const int threads = running->grid.threads;
  shared_in_use = 0;
  int waiting = 0;
  do {
    waiting = 0;
    for (int turn = 0; turn < threads; ++turn) {
      simulated_thread.index = in_order(turn, threads);
      if (!needs_fibers()) {
        running->simulated_entry(running->kernel);
        continue;
      }
      Fiber& fiber = fiber_of(simulated_thread.index);
      swapcontext(&scheduler, &fiber.context);
      waiting += fiber.is_waiting;
    }
    if (waiting != 0 && waiting != threads) simulated_trap("not all threads reached a barrier");
  } while (waiting != 0);
}

}  // namespace

void set_thread_order(ThreadOrder order) { thread_order = order; }

void run_simulated_grid(const Launch& launch) {
  running = &launch;
  simulated_thread.block_threads = launch.grid.threads;
  for (int64_t turn = 0; turn < launch.grid.blocks; ++turn) {
    simulated_thread.block = in_order(turn, launch.grid.blocks);
    run_block();
  }
}

void simulated_barrier() {
  if (!running->has_barriers) simulated_trap("a kernel without kHasBarriers reached a barrier");
  if (needs_fibers()) yield(true);
}

void* simulated_shared_memory(size_t size) {
  if (size > kSharedSize) simulated_trap("a kernel asked for too much shared memory");
  if (shared_in_use == 0) {
    for (size_t at = 0; at < size; at += kRubbish.size()) std::ranges::copy(kRubbish, &shared[at]);
    shared_in_use = size;
  }
  // A GPU would give each type memory of its own.
  if (size != shared_in_use) simulated_trap("a kernel used two types of shared memory");
  return shared.data();
}

void simulated_trap(const char* what) {
  end_with_cuda_error(std::string(what) + " on the simulated device");
}

}  // namespace tensorsift::cuda
