// The device of this process: its one stream, and the pooled memory that tensors live in.
//
// Small tensors lie side by side in slabs, each of which has a pinned twin on the host. So one copy
// takes up all that the host has added since the last kernel, and one brings back all results.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "cuda/runtime/runtime.h"
#include "engine/core/storage.h"

namespace tensorsift::cuda {

struct Slab;

class Buffer final : public engine::DeviceBuffer {
 public:
  Buffer(std::shared_ptr<Slab> slab, size_t offset, size_t size)
      : slab_(std::move(slab)), offset_(offset), size_(size) {}

  std::byte* address() const;
  // The next kernel writes it. The host must read nothing before that is launched.
  void note_write();
  // Has the next `Stream::fetch` bring it back even if it is large.
  void request();
  void download(std::span<std::byte> target) override;

 private:
  std::shared_ptr<Slab> slab_;
  size_t offset_;
  size_t size_;
};

class Stream {
 public:
  explicit Stream(std::unique_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}

  std::unique_ptr<Buffer> zeros(size_t size);
  std::unique_ptr<Buffer> copy_of(std::span<const std::byte> bytes);

  void launch(const Launch& launch);
  // Finds the scratch memory itself.
  void sort(PairSort pairs);
  // Brings back what kernels wrote to small and to requested buffers, and waits.
  void fetch();

  const engine::DeviceCounts& counts() const { return counts_; }

 private:
  friend class Buffer;

  std::unique_ptr<Buffer> place(std::shared_ptr<Slab>& open, size_t size, bool is_for_uploads);
  std::shared_ptr<Slab> take_slab(size_t size);
  std::byte* allocate(Side side, size_t size);
  std::byte* twin_of(Slab& slab);
  void trim(size_t limit);
  void send_uploads();
  void synchronize();
  void note_launch();

  std::unique_ptr<Runtime> runtime_;
  engine::DeviceCounts counts_;
  std::shared_ptr<Slab> open_results_;
  std::shared_ptr<Slab> open_uploads_;
  std::vector<std::shared_ptr<Slab>> unsent_;
  std::vector<Slab*> wanted_;  // By the next fetch.
  // A kernel that is being put together may still name a slab that was just let go.
  std::vector<Slab*> let_go_;
  std::deque<Slab*> idle_;  // Oldest first.
};

// What TENSORSIFT_CUDA and the machine allow.
engine::CudaStatus device_status();

// Starts the device if need be.
Stream& stream();
// Null if it has not been started.
Stream* started_stream();

}  // namespace tensorsift::cuda
