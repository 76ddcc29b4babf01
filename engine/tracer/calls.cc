// Python functions are simulated into the caller's graph; pure built-in ones are called on shadows.
#include "engine/faults/tracer.h"
#include "engine/tracer/simulator.h"
#include "engine/tracer/stand_in.h"

namespace tensorsift::engine::tracer {
namespace {

constexpr size_t kMaxCallDepth = 32;

bool is_builtin(const py::object& function, const char* name) {
  return PyCFunction_Check(function.ptr()) &&
         std::string_view(reinterpret_cast<PyCFunctionObject*>(function.ptr())->m_ml->ml_name) ==
             name &&
         function.is(py::module_::import("builtins").attr(name));
}

std::string callee_name(const py::object& function) {
  const Kind kind = kind_of(function);
  return kind == Kind::kFixed || kind == Kind::kMethod
             ? function.attr("__name__").cast<std::string>()
             : real_type_name(function);
}

}  // namespace

py::object Simulator::call(const Frame& caller, const Call& call) {
  const auto& [function, args, kwargs] = call;
  if (PyFunction_Check(function.ptr())) return inline_call(caller, call);
  if (kwargs.empty() && args.size() >= 2 && PyUnicode_CheckExact(args[1].ptr())) {
    if (args.size() <= 3 && is_builtin(function, "getattr")) return call_reflection(false, args);
    if (args.size() == 2 && is_builtin(function, "hasattr")) return call_reflection(true, args);
  }
  // Calling what is not callable only raises.
  if ((is_stand_in(function) || PyCallable_Check(function.ptr()) != 0) && !is_pure(call)) {
    throw Break("a call of " + callee_name(function));
  }
  // An operator is recorded whole or not at all, unless `out=` makes two of it.
  if (call_depth_ == 0 && !(is_tensor_method(function) && kwargs.empty())) has_effects_ = true;
  return call.run();
}

// `getattr`, or `hasattr` if `is_test`.
py::object Simulator::call_reflection(bool is_test, const py::tuple& args) {
  try {
    py::object value = load_attribute(args[0], args[1]);
    return is_test ? py::bool_(true) : value;
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_AttributeError) || !(is_test || args.size() == 3)) throw;
    return is_test ? py::bool_(false) : py::object(args[2]);
  }
}

py::object Simulator::inline_call(const Frame& caller, const Call& call) {
  if (call_depth_ == kMaxCallDepth) throw Break("calls nested too deeply");
  PyObject* code_object = PyFunction_GET_CODE(call.function.ptr());
  if (!decoded_.contains(code_object)) decoded_.emplace(code_object, decode(code_object));
  const Code& code = decoded_.at(code_object);
  if (!code.fallback_reason.empty())
    throw Break("a call of a function with " + code.fallback_reason);

  std::optional<Frame> frame = make_frame(call, code, [&](const char* name) -> py::object {
    if (owns(call.function)) return call.function.attr(name);
    py::object value = variables_.read({Tracker::Source::kAttribute, call.function, py::str(name)});
    if (is_stand_in(value)) throw Break("a use of " + real_type_name(value));
    return value;
  });
  if (!frame) throw Break("arguments that do not fit the parameters");
  frame->handled_exception = caller.handled_exception;
  if (faults::kLostNonlocalWrite.is_on()) {
    for (py::object& local : std::span(frame->locals).last(code.raw()->co_nfreevars)) {
      local = created(checked(PyCell_New(load_cell(local).ptr())));
    }
  }

  if (!faults::kFailedInlineKept.is_on()) has_effects_ = true;
  const Restore<size_t> restore(call_depth_, call_depth_ + 1);
  while (!frame->result) step(*frame, code);
  return frame->result;
}

}  // namespace tensorsift::engine::tracer
