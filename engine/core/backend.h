// Where kernels run.
#pragma once

#include <optional>

namespace tensorsift::engine {

enum class Backend { kCpu, kCuda };

// That of the kernel that is running; outside any, the one that `set_backend` selected.
Backend current_backend();

// While it lives, a kernel of this backend is running.
class KernelScope {
 public:
  explicit KernelScope(Backend backend);
  ~KernelScope();
  KernelScope(const KernelScope&) = delete;
  KernelScope& operator=(const KernelScope&) = delete;

 private:
  std::optional<Backend> outer_;
};

}  // namespace tensorsift::engine
