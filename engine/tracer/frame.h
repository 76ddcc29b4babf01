// The state of one call of a Python function: real between graphs, and of shadows during a trace.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/tracer/decoder.h"

namespace tensorsift::engine::tracer {

struct Frame {
  py::object function;
  std::vector<py::object> locals;  // Null where unbound.
  std::vector<py::object> stack;
  py::object handled_exception = py::none();  // What a bare `raise` raises.
  size_t next = 0;                            // The index of an instruction.
  py::object result;                          // Set on return.

  void push(py::object value) { stack.push_back(std::move(value)); }
  py::object& peek(size_t depth = 1) { return stack[stack.size() - depth]; }
  py::object pop();
  py::tuple pop_tuple(size_t count);
  void enter_handler(const Handler& handler, py::object exception);
};

struct Call {
  py::object function;
  py::tuple args;
  py::dict kwargs;

  py::object run() const {
    return checked(PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr()));
  }
};

// The frame in which a call begins, or none if the arguments do not fit the parameters.
// `attribute` reads the function's defaults and closure.
std::optional<Frame> make_frame(const Call& call, const Code& code,
                                const std::function<py::object(const char*)>& attribute);

inline py::object borrow(py::handle value) { return py::reinterpret_borrow<py::object>(value); }

}  // namespace tensorsift::engine::tracer
