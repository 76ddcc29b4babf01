// Interprets a function over shadow values: Python work is folded, and tensor work is recorded.
#pragma once

#include <unordered_map>
#include <vector>

#include "engine/tracer/decoder.h"
#include "engine/tracer/variables.h"

namespace tensorsift::engine::tracer {

struct Frame {
  py::object function;
  std::vector<py::object> locals;  // Null where unbound.
  std::vector<py::object> stack;
  size_t next = 0;
  py::object result;  // Set on return.

  void push(py::object value) { stack.push_back(std::move(value)); }
  py::object& peek(size_t depth = 1) { return stack[stack.size() - depth]; }
  py::object pop();
  py::tuple pop_tuple(size_t count);
};

// The instructions that need only the stack: operators, containers and strings.
void apply_to_stack(Frame& frame, const Instruction& instruction);

// An exception of the simulated program travels as py::error_already_set.
class Simulator {
 public:
  Simulator(Variables& variables, Recorder& recorder)
      : variables_(variables), recorder_(recorder) {}

  py::object simulate_call();

 private:
  // simulator.cc
  py::object run(Frame& frame, const Code& code);
  void execute(Frame& frame, const Instruction& instruction);
  void check_progress();
  [[noreturn]] void raise(Frame& frame, size_t operand_count) const;

  // names.cc
  py::object load_global(const Frame& frame, py::handle name);
  py::object load_cell(const py::object& cell);
  void store_cell(const py::object& cell, py::object value);
  py::object load_attribute(const py::object& owner, py::handle name);

  // calls.cc
  void execute_call(Frame& frame, const Instruction& instruction);
  py::object call(const py::object& function, const py::tuple& args, const py::dict& kwargs);
  py::object call_reflection(bool is_test, const py::tuple& args);
  py::object inline_call(const py::object& function, const py::tuple& args, const py::dict& kwargs);
  void bind_parameters(Frame& frame, const py::tuple& args, const py::dict& kwargs);
  py::object function_attribute(const py::object& function, const char* name);

  // Cells and functions made during the simulation hold shadows, and need no tracker.
  py::object own(py::object object) { return owned_[object.ptr()] = object; }
  bool owns(py::handle object) const { return owned_.contains(object.ptr()); }

  Variables& variables_;
  Recorder& recorder_;
  std::unordered_map<PyObject*, py::object> owned_;
  std::unordered_map<PyObject*, Code> decoded_;
  py::object handled_exception_ = py::none();
  size_t steps_ = 0;
  size_t call_depth_ = 0;
  size_t frames_with_handler_ = 0;
  size_t fallible_operations_seen_ = 0;
};

}  // namespace tensorsift::engine::tracer
