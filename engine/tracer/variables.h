// The simulation's view of the real world. Nothing real changes during a trace: tensors are
// shadowed by placeholders and containers by copies, and writes are held back.
#pragma once

#include <unordered_map>
#include <vector>

#include "engine/program/recorder.h"
#include "engine/tracer/guard.h"

namespace tensorsift::engine::tracer {

struct Variable {
  Tracker tracker;
  py::object value;  // Null if the place is empty.
  bool written = false;
};

struct Shadow {
  size_t input;  // The number of the object it stands for.
  py::object value;
  py::object original_contents;  // Of a list or dict.
  bool is_attributes = false;    // A dict that belongs to a namespace.

  bool changed() const;
};

class Variables {
 public:
  explicit Variables(Recorder& recorder) : recorder_(recorder) {}

  // Guards a real frame, and gives its shadow. This comes first.
  Frame enter(const Frame& real, const Liveness& liveness);
  // Guards the place on its first read.
  py::object read(Tracker tracker);
  Variable& write(Tracker tracker, py::object value);

  bool has_side_effects() const;
  bool has_stand_ins() const { return has_stand_ins_; }

  Guard guard() const { return {guarded_, inputs_.signature(), inputs_.pinned()}; }
  Inputs take_inputs() { return std::move(inputs_); }
  const std::vector<Variable>& all() const { return variables_; }
  const std::vector<Shadow>& shadows() const { return shadows_; }

 private:
  // Also tells the tracker which input its owner is.
  Variable* find(Tracker& tracker);
  py::object shadow_of(py::handle real);
  size_t adopt(py::handle real, py::object shadow);
  py::object stand_in_for(py::handle real);
  py::object shadow_parts(py::handle real);
  py::object shadow_namespace(py::handle real);
  size_t fill(py::handle real, const py::object& shadow);

  Recorder& recorder_;
  Inputs inputs_;
  std::vector<Tracker> guarded_;
  std::vector<Variable> variables_;
  std::vector<Shadow> shadows_;
  std::unordered_map<PyObject*, py::object> shadow_by_real_;
  bool has_stand_ins_ = false;
};

}  // namespace tensorsift::engine::tracer
