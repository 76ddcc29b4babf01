// The simulation's view of the world outside the traced function. Nothing real changes during a
// trace: tensors are shadowed by placeholders and containers by copies, and writes are held back.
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

  bool changed() const;
};

class Variables {
 public:
  Variables(const Call& call, Recorder& recorder) : call_(call), recorder_(recorder) {}

  // Guards the place on its first read.
  py::object read(const Tracker& tracker);
  void write(const Tracker& tracker, py::object value);
  bool has_side_effects() const;

  Guard guard() const { return {guarded_, inputs_.signature(), inputs_.pinned()}; }
  const Inputs& inputs() const { return inputs_; }
  const std::vector<Variable>& all() const { return variables_; }
  const std::vector<Shadow>& shadows() const { return shadows_; }

 private:
  Variable* find(const Tracker& tracker);
  py::object shadow_of(py::handle real, int depth);
  size_t adopt(py::handle real, py::object shadow);
  py::object fill_list(py::handle real, int depth);
  py::object fill_dict(py::handle real, py::object shadow, int depth);

  const Call& call_;
  Recorder& recorder_;
  Inputs inputs_;
  std::vector<Tracker> guarded_;
  std::vector<Variable> variables_;
  std::vector<Shadow> shadows_;
  std::unordered_map<PyObject*, py::object> shadow_by_real_;
};

}  // namespace tensorsift::engine::tracer
