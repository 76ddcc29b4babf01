// Which kernel runs an operator, by backend, layout and dtype.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "engine/core/name_map.h"
#include "engine/program/definition.h"

namespace tensorsift::engine {

enum class DataLayout { kDense, kSelectedRows };

struct KernelKey {
  Backend backend = Backend::kCpu;
  DataLayout layout = DataLayout::kDense;
  // Unset where a raw type hides it. A kernel that is registered without one takes every dtype.
  std::optional<DType> dtype;
};

std::string to_string(const KernelKey& key);

// The key that these arguments ask for, be they real or placeholders.
KernelKey kernel_key(const Definition& definition, Arguments arguments, Backend backend);

struct KernelChoice {
  const Kernel* kernel = nullptr;
  KernelKey key;  // After any fallback.
};

// A kernel goes by its `Kernel::name`, or else by its operator's. The one in the operator's row
// serves dense CPU tensors of every dtype, unless others are added for that backend and layout.
class KernelRegistry {
 public:
  KernelRegistry();
  KernelRegistry(KernelRegistry&&) noexcept = default;

  // Not while programs are being compiled or run on another thread.
  void add(std::string_view name, KernelKey key, Kernel::Function function);
  // The counterpart of `row_kernel` for `key`, or the CPU's if its backend has none.
  KernelChoice choose(const Operator& op, const Kernel& row_kernel, KernelKey key) const;

 private:
  struct Entry {
    KernelKey key;
    Kernel kernel;
  };

  const Kernel* find(const Operator& op, const Kernel& row_kernel, const KernelKey& key) const;

  // Deques, since the map and the programs point into them.
  std::deque<std::string> names_;
  NameMap<std::deque<Entry>> entries_;
};

// Also holds the CUDA backend's kernels, if that is linked.
KernelRegistry& kernel_registry();

// Runs `op` at once, on the current backend.
Tensors run_eagerly(const Operator& op, Arguments bound);

}  // namespace tensorsift::engine
