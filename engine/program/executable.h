// A recorded program, made ready for one of the executors.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "engine/program/legacy.h"

namespace tensorsift::engine {

namespace ir {
struct KernelProgram;
}

enum class Executor { kLegacy, kIr };

struct ExecutionOptions {
  Executor executor = Executor::kIr;
  // How many of `pass_names()` to run, from the first. All of them if unset.
  std::optional<size_t> passes;
  // If unset, the current one at each run. An operator with no kernel there runs on the CPU.
  std::optional<Backend> backend;
};

// The optimizing passes of the `ir` executor, in the order in which they run.
std::span<const std::string_view> pass_names();

class Executable {
 public:
  Executable(std::shared_ptr<const legacy::Program> program, ExecutionOptions options);
  Executable(legacy::Program program, ExecutionOptions options)
      : Executable(std::make_shared<const legacy::Program>(std::move(program)), options) {}

  Tensors run(std::span<const Tensor> feeds) const;
  std::string text() const;
  const legacy::Program& source() const { return *source_; }

 private:
  Backend backend() const { return options_.backend.value_or(current_backend()); }
  const ir::KernelProgram& lowered() const;

  std::shared_ptr<const legacy::Program> source_;
  ExecutionOptions options_;
  mutable std::array<std::shared_ptr<const ir::KernelProgram>, 2> lowered_;  // By backend.
};

}  // namespace tensorsift::engine
