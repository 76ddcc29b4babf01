#include "cuda/runtime/stream.h"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cuda/runtime/launch.h"
#include "engine/core/error.h"

namespace tensorsift::cuda {

struct Slab {
  std::byte* device;
  size_t size;
  std::byte* twin = nullptr;  // Made when first needed.
  size_t used = 0;
  size_t sent = 0;
  // Where the device is ahead of the twin.
  size_t stale_begin = 0;
  size_t stale_end = 0;
  // The number of syncs before its last upload, which reads the twin until the next one.
  int64_t uploaded_after = -1;
};

namespace {

constexpr size_t kSlabSize = size_t{256} * 1024;
constexpr size_t kAlignment = 16;
constexpr size_t kMostIdleBytes = size_t{4} << 30;

Stream* instance = nullptr;  // Never destroyed, as static tensors may outlive the CUDA runtime.
bool was_forked = false;

}  // namespace

std::byte* Buffer::address() const { return slab_->device + offset_; }

void Buffer::note_write() {
  Slab& slab = *slab_;
  const bool was_current = slab.stale_begin == slab.stale_end;
  slab.stale_begin = was_current ? offset_ : std::min(slab.stale_begin, offset_);
  slab.stale_end = was_current ? offset_ + size_ : std::max(slab.stale_end, offset_ + size_);
  if (was_current && slab.size == kSlabSize) request();
}

void Buffer::request() {
  std::vector<Slab*>& wanted = stream().wanted_;
  if (slab_->stale_begin != slab_->stale_end && std::ranges::count(wanted, slab_.get()) == 0) {
    wanted.push_back(slab_.get());
  }
}

void Buffer::download(std::span<std::byte> target) {
  Stream& device = stream();  // After a fork, even the twin is gone.
  if (offset_ < slab_->stale_end && slab_->stale_begin < offset_ + size_) {
    request();
    device.fetch();
  }
  std::memcpy(target.data(), slab_->twin + offset_, target.size());
}

std::unique_ptr<Buffer> Stream::zeros(size_t size) {
  std::unique_ptr<Buffer> buffer = place(open_results_, size, false);
  buffer->note_write();
  return buffer;
}

std::unique_ptr<Buffer> Stream::copy_of(std::span<const std::byte> bytes) {
  std::unique_ptr<Buffer> buffer = place(open_uploads_, bytes.size(), true);
  const Slab& slab = *unsent_.back();
  std::ranges::copy(bytes, slab.twin + (buffer->address() - slab.device));
  return buffer;
}

// A slab is filled once from start to end, so no queued work has touched the place that this gives.
std::unique_ptr<Buffer> Stream::place(std::shared_ptr<Slab>& open, size_t size,
                                      bool is_for_uploads) {
  const size_t padded = (size + kAlignment - 1) / kAlignment * kAlignment;
  const bool is_large = padded > kSlabSize;
  std::shared_ptr<Slab> slab = open;
  if (is_large || slab == nullptr || slab->used + padded > kSlabSize) {
    slab = take_slab(std::max(std::bit_ceil(padded), kSlabSize));
    if (is_for_uploads) {
      twin_of(*slab);
      if (slab->uploaded_after == counts_.syncs) synchronize();
    } else {
      runtime_->zero(slab->device, is_large ? padded : kSlabSize);
    }
    if (!is_large) open = slab;
  }
  if (is_for_uploads && (unsent_.empty() || unsent_.back() != slab)) unsent_.push_back(slab);
  const size_t offset = std::exchange(slab->used, slab->used + padded);
  return std::make_unique<Buffer>(std::move(slab), offset, size);
}

std::shared_ptr<Slab> Stream::take_slab(size_t size) {
  Slab* slab = nullptr;
  if (const auto found = std::ranges::find(idle_, size, &Slab::size); found != idle_.end()) {
    slab = *found;
    idle_.erase(found);
    slab->used = slab->sent = slab->stale_begin = slab->stale_end = 0;
  } else {
    trim(kMostIdleBytes);
    std::byte* device = allocate(Side::kDevice, size);
    slab = new Slab{.device = device, .size = size};
  }
  // Makes no CUDA call, so a tensor may end at exit or after a fork.
  return {slab, [this](Slab* unused) {
            std::erase(wanted_, unused);
            let_go_.push_back(unused);
          }};
}

std::byte* Stream::allocate(Side side, size_t size) {
  std::byte* memory = runtime_->allocate(side, size);
  if (memory == nullptr) {
    trim(0);
    memory = runtime_->allocate(side, size);
  }
  if (memory == nullptr) {
    engine::fail(engine::ErrorKind::kRuntime,
                 "CUDA has no room for " + std::to_string(size) + " bytes");
  }
  return memory;
}

std::byte* Stream::twin_of(Slab& slab) {
  if (slab.twin == nullptr) slab.twin = allocate(Side::kPinnedHost, slab.size);
  return slab.twin;
}

void Stream::trim(size_t limit) {
  size_t total = 0;
  for (const Slab* slab : idle_) total += slab->size;
  if (total > limit) synchronize();
  for (; total > limit; idle_.pop_front()) {
    const std::unique_ptr<Slab> slab(idle_.front());
    total -= slab->size;
    runtime_->release(Side::kDevice, slab->device);
    if (slab->twin != nullptr) runtime_->release(Side::kPinnedHost, slab->twin);
  }
}

void Stream::send_uploads() {
  for (const std::shared_ptr<Slab>& slab : unsent_) {
    if (slab->sent == slab->used) continue;
    runtime_->upload(slab->device + slab->sent, slab->twin + slab->sent, slab->used - slab->sent);
    slab->sent = slab->used;
    slab->uploaded_after = counts_.syncs;
    ++counts_.uploads;
  }
  unsent_.clear();
}

void Stream::synchronize() {
  runtime_->synchronize();
  ++counts_.syncs;
}

// Later work is queued behind this kernel, so the device's side of a slab may be reused at once.
void Stream::note_launch() {
  ++counts_.launches;
  idle_.insert(idle_.end(), let_go_.begin(), let_go_.end());
  let_go_.clear();
}

void Stream::launch(const Launch& launch) {
  if (launch.grid.blocks > INT32_MAX) {
    engine::fail(engine::ErrorKind::kRuntime, "too many rows or elements for one CUDA kernel");
  }
  send_uploads();
  runtime_->launch(launch);
  note_launch();
}

void Stream::sort(PairSort pairs) {
  // CUB would take a null address for a question about the size.
  pairs.scratch_size = std::max<size_t>(runtime_->sort_scratch_size(pairs.count), 1);
  const std::unique_ptr<Buffer> scratch = place(open_results_, pairs.scratch_size, false);
  pairs.scratch = scratch->address();
  send_uploads();
  runtime_->sort(pairs);
  note_launch();
}

void Stream::fetch() {
  send_uploads();
  for (Slab* slab : wanted_) twin_of(*slab);  // First, as it may throw.
  for (Slab* slab : std::exchange(wanted_, {})) {
    const size_t begin = std::exchange(slab->stale_begin, 0);
    const size_t end = std::exchange(slab->stale_end, 0);
    runtime_->download(slab->twin + begin, slab->device + begin, end - begin);
    ++counts_.downloads;
  }
  synchronize();
}

engine::CudaStatus device_status() {
  const char* setting = std::getenv("TENSORSIFT_CUDA");
  if (setting == nullptr || *setting == '\0') return gpu_status();
  if (std::string_view(setting) != "simulate") {
    return {.problem =
                "TENSORSIFT_CUDA must be 'simulate' or unset, not '" + std::string(setting) + "'"};
  }
  return {.name = "simulated on the CPU", .is_simulated = true};
}

Stream& stream() {
  if (was_forked) end_with_cuda_error("this process was forked after its parent had used CUDA");
  if (instance == nullptr) {
    const engine::CudaStatus& status = engine::cuda_status();
    if (!status.problem.empty()) {
      engine::fail(engine::ErrorKind::kRuntime, "CUDA cannot be used: " + status.problem);
    }
    instance = new Stream(status.is_simulated ? start_simulator() : start_gpu());
    pthread_atfork(nullptr, nullptr, [] { was_forked = true; });
  }
  return *instance;
}

Stream* started_stream() { return instance; }

void enqueue(const Launch& launch) {
  if (launch.grid.blocks > 0) stream().launch(launch);
}

void end_with_cuda_error(std::string_view what) {
  std::fprintf(stderr, "tensorsift: CUDA error: %.*s\n", static_cast<int>(what.size()),
               what.data());
  std::abort();
}

}  // namespace tensorsift::cuda
