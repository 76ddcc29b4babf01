// The bytes that a tensor and its views share. They move between host and device when first needed.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

namespace tensorsift::engine {

class DeviceBuffer {
 public:
  virtual ~DeviceBuffer() = default;
  // Waits for the kernels that write it.
  virtual void download(std::span<std::byte> target) = 0;
};

// Each copy that it holds is current. While it holds neither, it is all zeros.
class Storage {
 public:
  explicit Storage(size_t size) : size_(size) {}

  size_t size() const { return size_; }
  bool is_on_host() const { return host_ != nullptr; }
  DeviceBuffer* on_device() const { return device_.get(); }

  const std::byte* read() {
    if (host_ == nullptr) bring_to_host();
    return host_.get();
  }
  std::byte* write() {
    read();
    device_.reset();
    return host_.get();
  }

  // `buffer` must hold the same bytes.
  void add_device_copy(std::unique_ptr<DeviceBuffer> buffer) { device_ = std::move(buffer); }
  // For a kernel that writes the device's copy.
  void drop_host_copy() { host_.reset(); }

 private:
  void bring_to_host();

  size_t size_;
  std::unique_ptr<std::byte[]> host_;
  std::unique_ptr<DeviceBuffer> device_;
};

}  // namespace tensorsift::engine
