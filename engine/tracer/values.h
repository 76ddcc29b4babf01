// The closed set of values that the tracer admits. None of them runs user code when operated on, so
// the simulator can leave their arithmetic, indexing and methods to CPython.
#pragma once

#include <stdexcept>

#include "engine/bindings/objects.h"

namespace tensorsift::engine::tracer {

// Abandons the trace; the call then runs eagerly. Simulated handlers never see it.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Kind {
  kConstant,  // Immutable and guarded by value: numbers, NumPy scalars, strings, ranges, dtypes.
  kTensor,
  kTuple,
  kList,
  kDict,
  kNamespace,
  kFixed,  // Guarded by identity: modules, functions and built-in classes.
  kOpaque,
};

Kind kind_of(py::handle value);

// Deeper structures, cyclic ones aside, are not worth the C++ stack.
inline constexpr int kMaxNesting = 32;

// Notes which of `module`'s functions may be called during simulation.
void register_pure_functions(const py::module_& module);

// Whether calling `function` for real affects nothing outside the simulation.
bool is_pure_call(py::handle function, const py::tuple& args, const py::dict& kwargs);

inline py::object borrow(py::handle value) { return py::reinterpret_borrow<py::object>(value); }

}  // namespace tensorsift::engine::tracer
