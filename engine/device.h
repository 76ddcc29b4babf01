// The engine's CUDA device. cuda/README.md describes it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "engine/core/backend.h"
#include "engine/core/tensor.h"

namespace tensorsift::engine {

struct CudaStatus {
  std::string problem;  // Why CUDA cannot be used. Empty if it can.
  std::string name;     // Of the GPU, or of the simulated device.
  bool is_simulated = false;
};

// CUDA does not survive a fork, so this asks the driver from a child, once. A process may fork
// until its first kernel or copy; the child of one that forks later ends when it uses the device.
const CudaStatus& cuda_status();

// For eager calls, and for programs whose options name no backend. Throws if it cannot be used.
void set_backend(Backend backend);

// Where an operator runs under the CUDA backend.
struct Placement {
  enum class Kind {
    kKernel,    // It launches a kernel of its family.
    kComposed,  // It is made of views, copies and other operators, all on the device.
    kView,      // It moves no data.
    kCpu,
  };

  Kind kind = Kind::kCpu;
  std::string_view note;  // Why it runs on the CPU, or when it does.
};

// Needs no GPU.
Placement cuda_placement(std::string_view operator_name);
std::string_view to_string(Placement::Kind kind);

// Calls only queue work, and tensors move when first needed. To batch the copies of many cases,
// `send` their inputs before the first call, and `fetch` their results after the last.
void send(std::span<const Tensor> tensors);
// Waits once for all that is queued, even if `tensors` is empty.
void fetch(std::span<const Tensor> tensors);

struct DeviceCounts {
  int64_t launches = 0;
  int64_t uploads = 0;
  int64_t downloads = 0;
  int64_t syncs = 0;
};

// Of this process so far.
DeviceCounts device_counts();

}  // namespace tensorsift::engine
