// A device made of host memory. It is as late and as strict as CUDA may be, so that a missing copy
// or sync shows: work waits for a sync, new memory holds rubbish, and addresses are checked.
#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <new>
#include <numeric>
#include <utility>
#include <vector>

#include "cuda/runtime/runtime.h"
#include "cuda/runtime/simulated_threads.h"

namespace tensorsift::cuda {
namespace {

class Simulator final : public Runtime {
 public:
  std::byte* allocate(Side side, size_t size) override {
    if (size > kLargestAllocation) return nullptr;
    auto* memory = new (std::nothrow) std::byte[size];
    if (memory == nullptr) return nullptr;
    std::memset(memory, 0x5a, size);
    allocations_[memory] = {side, size};
    return memory;
  }

  void release(Side side, std::byte* memory) override {
    check(side, memory, 1);
    if (!queue_.empty()) simulated_trap("memory was freed while work was queued");
    allocations_.erase(memory);
    delete[] memory;
  }

  size_t sort_scratch_size(int64_t count) override { return count * sizeof(int64_t); }

  void zero(std::byte* device, size_t size) override {
    check(Side::kDevice, device, size);
    push([=] { std::memset(device, 0, size); });
  }

  void upload(std::byte* device, const std::byte* pinned, size_t size) override {
    check(Side::kDevice, device, size);
    check(Side::kPinnedHost, pinned, size);
    push([=] { std::memcpy(device, pinned, size); });
  }

  void download(std::byte* pinned, const std::byte* device, size_t size) override {
    check(Side::kDevice, device, size);
    check(Side::kPinnedHost, pinned, size);
    push([=] { std::memcpy(pinned, device, size); });
  }

  void launch(const Launch& launch) override {
    const auto [blocks, threads] = launch.grid;
    if (blocks < 1 || threads < 1 || threads > kMostThreads) simulated_trap("a grid is invalid");
    const auto* first = static_cast<const std::byte*>(launch.kernel);
    push([late = launch, kernel = std::vector(first, first + launch.kernel_size)]() mutable {
      late.kernel = kernel.data();
      run_simulated_grid(late);
    });
  }

  // CUB runs only on a GPU. This does what it promises.
  void sort(const PairSort& pairs) override {
    for (const int64_t* array : std::initializer_list<const int64_t*>{
             pairs.keys, pairs.values, pairs.sorted_keys, pairs.sorted_values}) {
      check(Side::kDevice, array, pairs.count * sizeof(int64_t));
    }
    check(Side::kDevice, pairs.scratch, sort_scratch_size(pairs.count));
    push([pairs] {
      auto* order = reinterpret_cast<int64_t*>(pairs.scratch);
      std::iota(order, order + pairs.count, 0);
      std::sort(order, order + pairs.count, [&](int64_t a, int64_t b) {
        return std::pair(pairs.keys[a], a) < std::pair(pairs.keys[b], b);
      });
      for (int64_t i = 0; i < pairs.count; ++i) {
        pairs.sorted_keys[i] = pairs.keys[order[i]];
        pairs.sorted_values[i] = pairs.values[order[i]];
      }
    });
  }

  void synchronize() override {
    for (const std::function<void()>& work : std::exchange(queue_, {})) work();
  }

 private:
  static constexpr size_t kLargestAllocation = size_t{1} << 32;
  static constexpr size_t kLongestQueue = 1 << 14;

  struct Allocation {
    Side side;
    size_t size;
  };

  void check(Side side, const void* address, size_t size) const {
    const auto* start = static_cast<const std::byte*>(address);
    if (const auto after = allocations_.upper_bound(start); after != allocations_.begin()) {
      const auto& [first, allocation] = *std::prev(after);
      if (allocation.side == side && start + size <= first + allocation.size) return;
    }
    simulated_trap("an address is outside the memory that it must be in");
  }

  void push(std::function<void()> work) {
    if (queue_.size() == kLongestQueue) synchronize();
    queue_.push_back(std::move(work));
  }

  std::map<const std::byte*, Allocation> allocations_;
  std::vector<std::function<void()>> queue_;
};

}  // namespace

std::unique_ptr<Runtime> start_simulator() { return std::make_unique<Simulator>(); }

}  // namespace tensorsift::cuda
