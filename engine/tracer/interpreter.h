// Executes instructions one at a time. As it stands it acts on the real world, as it must for the
// instruction at a graph break; the simulator overrides each way out of the frame.
#pragma once

#include <string>

#include "engine/tracer/frame.h"

namespace tensorsift::engine::tracer {

// An exception of the interpreted program travels as py::error_already_set.
class Interpreter {
 public:
  virtual ~Interpreter() = default;

  // `frame.next` must already be past the instruction.
  void execute(Frame& frame, const Code& code, const Instruction& instruction);

 protected:
  // These two give null if there is nothing.
  virtual py::object load_name(const py::object& names, py::handle name);
  virtual py::object load_cell(const py::object& cell);
  virtual void store_name(const py::object& names, py::handle name, py::object value);
  virtual void store_cell(const py::object& cell, py::object value);
  virtual py::object load_attribute(const py::object& owner, py::handle name);
  virtual py::object call(const Frame& caller, const Call& call) = 0;
  // Sees each cell and function that an instruction makes.
  virtual py::object created(py::object object) { return object; }

 private:
  py::object load_global(const Frame& frame, py::handle name);
  void execute_call(Frame& frame, const Instruction& instruction);
};

// The instructions that need only the stack: operators, containers and strings.
void apply_to_stack(Frame& frame, const Instruction& instruction);

// Null once the iterator is exhausted.
py::object next_item(const py::object& iterator);

[[noreturn]] void raise_error(PyObject* type, const std::string& message);

}  // namespace tensorsift::engine::tracer
