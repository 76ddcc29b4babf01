// The closed set of values that the tracer models. None of them runs user code when operated on, so
// the simulator can leave their arithmetic, indexing and methods to CPython.
#pragma once

#include "engine/tracer/frame.h"

namespace tensorsift::engine::tracer {

enum class Kind {
  kConstant,  // Immutable and guarded by value: numbers, NumPy scalars, strings, ranges, dtypes.
  kTensor,
  kTuple,
  kSlice,
  kList,
  kDict,
  kNamespace,
  kMethod,    // Built in, and bound to one of the above.
  kFunction,  // Guarded by code and globals, since a closure is new on each call.
  kCell,
  kFixed,  // Guarded by identity: modules, built-in functions and built-in classes.
  kOpaque,
};

Kind kind_of(py::handle value);
inline bool is_data(Kind kind) { return kind < Kind::kMethod; }

// Deeper structures, cyclic ones aside, are not worth the C++ stack.
inline constexpr int kMaxNesting = 32;

// Tuples, slices and methods are made of parts that cannot be changed afterwards.
py::tuple parts_of(py::handle value);
py::object with_parts(py::handle value, const py::tuple& parts);

// Notes which of `module`'s functions may be called during simulation.
void register_pure_functions(const py::module_& module);

// Whether a tensor's attribute can work on a placeholder, or else says that it needs data.
bool is_traceable_member(std::string_view name);
bool is_tensor_method(py::handle function);

// Whether making the call on shadows affects nothing outside the simulation.
bool is_pure(const Call& call);

}  // namespace tensorsift::engine::tracer
