#include "engine/device.h"

#include "engine/core/device_backend.h"
#include "engine/core/error.h"

namespace tensorsift::engine {
namespace {

DeviceBackend* linked = nullptr;
Backend selected = Backend::kCpu;
thread_local std::optional<Backend> running;

}  // namespace

void link_device_backend(DeviceBackend& backend) { linked = &backend; }
DeviceBackend* linked_device_backend() { return linked; }
DeviceBackend* running_device() { return running == Backend::kCuda ? linked : nullptr; }

Backend current_backend() { return running.value_or(selected); }

KernelScope::KernelScope(Backend backend) : outer_(std::exchange(running, backend)) {}
KernelScope::~KernelScope() { running = outer_; }

const CudaStatus& cuda_status() {
  static const CudaStatus status =
      linked != nullptr ? linked->status() : CudaStatus{"this program has no CUDA backend"};
  return status;
}

void set_backend(Backend backend) {
  if (backend == Backend::kCuda && !cuda_status().problem.empty()) {
    fail(ErrorKind::kRuntime, "CUDA cannot be used: " + cuda_status().problem);
  }
  selected = backend;
}

Placement cuda_placement(std::string_view operator_name) {
  return linked != nullptr ? linked->placement(operator_name) : Placement{};
}

std::string_view to_string(Placement::Kind kind) {
  constexpr std::string_view kNames[] = {"kernel", "composed", "view", "cpu"};
  return kNames[static_cast<int>(kind)];
}

void send(std::span<const Tensor> tensors) {
  if (linked != nullptr) linked->send(tensors);
}

void fetch(std::span<const Tensor> tensors) {
  if (linked != nullptr) linked->fetch(tensors);
}

DeviceCounts device_counts() { return linked != nullptr ? linked->counts() : DeviceCounts{}; }

}  // namespace tensorsift::engine
