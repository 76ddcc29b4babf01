// Interprets a frame of shadows: Python work is folded, and tensor work is recorded.
#pragma once

#include <stdexcept>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/tracer/interpreter.h"
#include "engine/tracer/variables.h"

namespace tensorsift::engine::tracer {

// Where a trace ends short of a return. The simulation is deterministic, so a count of the
// outermost frame's instructions is a checkpoint: simulating again up to it undoes all that
// follows.
struct Stop {
  size_t step = SIZE_MAX;
  std::string reason;
};

class Simulator : public Interpreter {
 public:
  Simulator(Variables& variables, Recorder& recorder)
      : variables_(variables), recorder_(recorder) {}

  // Runs until the frame returns or reaches `stop`. An instruction that cannot be simulated moves
  // `stop` to itself; if it left any effects behind, the result is false and a new run is needed.
  bool run_until(Frame& frame, const Code& code, Stop& stop);

  // An earlier step at which `object` did not exist yet, or failing that any earlier step.
  size_t step_before(py::handle object) const;

 private:
  // Breaks the graph at the outermost frame's instruction. Simulated handlers never see it.
  struct Break : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  // Gives a member another value for the length of a scope.
  template <typename T>
  class Restore {
   public:
    Restore(T& place, T value) : place_(place), before_(std::exchange(place, value)) {}
    Restore(const Restore&) = delete;
    Restore& operator=(const Restore&) = delete;
    ~Restore() { place_ = before_; }

   private:
    T& place_;
    T before_;
  };

  // simulator.cc
  void step(Frame& frame, const Code& code);
  void admit(Frame& frame, const Instruction& instruction) const;
  void handle(Frame& frame, const Instruction& instruction, const py::error_already_set& error);
  void check_progress(bool is_inside_try);

  // names.cc
  py::object load_name(const py::object& names, py::handle name) override;
  py::object load_cell(const py::object& cell) override;
  void store_name(const py::object& names, py::handle name, py::object value) override;
  void store_cell(const py::object& cell, py::object value) override;
  py::object load_attribute(const py::object& owner, py::handle name) override;
  py::object tensor_attribute(const py::object& tensor, py::handle name);

  // calls.cc
  py::object call(const Frame& caller, const Call& call) override;
  py::object call_reflection(bool is_test, const py::tuple& args);
  py::object inline_call(const Frame& caller, const Call& call);

  // Cells and functions made during the simulation hold shadows, and need no tracker.
  py::object created(py::object object) override { return owned_[object.ptr()] = object; }
  bool owns(py::handle object) const { return owned_.contains(object.ptr()); }

  Variables& variables_;
  Recorder& recorder_;
  std::unordered_map<PyObject*, py::object> owned_;
  std::unordered_map<PyObject*, Code> decoded_;
  std::unordered_map<PyObject*, std::pair<py::object, size_t>> births_;  // Of opaque objects.
  size_t outer_steps_ = 0;
  size_t all_steps_ = 0;
  size_t call_depth_ = 0;
  bool is_caller_inside_try_ = false;
  size_t fallible_operations_seen_ = 0;
  // Whether the outermost instruction may have changed more than its frame's stack so far.
  bool has_effects_ = false;
};

}  // namespace tensorsift::engine::tracer
