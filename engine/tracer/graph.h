#pragma once

#include <vector>

#include "engine/program/ir.h"
#include "engine/tracer/variables.h"

namespace tensorsift::engine::tracer {

// A finished trace: the tensor program, and the shadow objects from which each run rebuilds the
// result and the side effects.
class Graph {
 public:
  // Throws Unsupported if the result or a side effect holds something that cannot be rebuilt.
  Graph(py::object result, const Variables& variables, Recorder& recorder);

  py::object run(const Inputs& inputs) const;
  const ir::Program& program() const { return program_; }

 private:
  ir::Program program_;
  std::vector<size_t> fed_inputs_;
  std::vector<py::object> fetched_;  // Placeholders, in the order of the program's outputs.
  std::vector<Shadow> shadows_;
  std::vector<Shadow> changed_;
  std::vector<Variable> written_;
  py::object result_;
};

}  // namespace tensorsift::engine::tracer
