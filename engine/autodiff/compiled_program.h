// How `to_static` and the tracer run what they recorded.
#pragma once

#include "engine/program/executable.h"

namespace tensorsift::engine {

class CompiledProgram {
 public:
  CompiledProgram(legacy::Program program, ExecutionOptions options)
      : forward_(std::move(program), options) {}

  Tensors run(std::span<const Tensor> feeds) const { return forward_.run(feeds); }
  std::string text() const { return forward_.text(); }

 private:
  Executable forward_;
};

}  // namespace tensorsift::engine
