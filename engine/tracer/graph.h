#pragma once

#include <optional>
#include <vector>

#include "engine/autodiff/compiled_program.h"
#include "engine/tracer/rebuilder.h"
#include "engine/tracer/variables.h"

namespace tensorsift::engine::tracer {

// What a stretch of simulation comes to: a tensor program, and the shadow objects from which each
// run rebuilds the side effects and the frame.
class Graph {
 public:
  // Tells the recorder what to fetch. Throws CannotRebuild.
  Graph(Frame end, const Liveness& liveness, const Variables& variables, Recorder& recorder);
  // Only once the recorder is gone, as passes may run kernels.
  void compile(legacy::Program program, ExecutionOptions options);

  // Takes the real `frame` to where the simulation ended.
  void run(const Inputs& inputs, Frame& frame) const;

  // There is none if no operator was recorded.
  const std::optional<CompiledProgram>& program() const { return program_; }
  const Frame& end() const { return end_; }
  const std::vector<Shadow>& changed() const { return changed_; }
  const std::vector<Variable>& written() const { return written_; }

 private:
  void rebuild_frame(Rebuilder& rebuilder, Frame& frame) const;

  std::optional<CompiledProgram> program_;
  std::vector<size_t> fed_inputs_;
  std::vector<py::object> fetched_;  // Placeholders, in the order of the program's outputs.
  std::vector<Shadow> shadows_;
  std::vector<Shadow> changed_;
  std::vector<Variable> written_;
  Frame end_;
  std::vector<size_t> kept_locals_;
};

}  // namespace tensorsift::engine::tracer
