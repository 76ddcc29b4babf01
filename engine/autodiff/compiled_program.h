// How `to_static` and the tracer run what they recorded.
#pragma once

#include "engine/program/executable.h"

namespace tensorsift::engine {

namespace autodiff {
class DifferentiatedProgram;
}

class CompiledProgram {
 public:
  CompiledProgram(std::shared_ptr<const legacy::Program> program, ExecutionOptions options)
      : forward_(std::move(program), options), options_(options) {}

  // If a feed or a captured tensor requires gradients, the outputs are differentiable, by a
  // backward program that the same executor runs.
  Tensors run(std::span<const Tensor> feeds) const;
  // The program, then the forward and backward programs that gradients have needed so far.
  std::string text() const;

 private:
  Executable forward_;
  ExecutionOptions options_;
  mutable std::vector<std::shared_ptr<autodiff::DifferentiatedProgram>> differentiated_;
};

}  // namespace tensorsift::engine
