// Python functions are simulated into the caller's graph; pure built-in ones are called for real.
#include "engine/tracer/simulator.h"

namespace tensorsift::engine::tracer {
namespace {

constexpr size_t kMaxCallDepth = 32;

py::tuple slice_of(const py::tuple& tuple, size_t start, size_t stop) {
  return checked(PyTuple_GetSlice(tuple.ptr(), start, stop));
}

bool is_builtin(const py::object& function, const char* name) {
  return PyCFunction_Check(function.ptr()) &&
         std::string_view(reinterpret_cast<PyCFunctionObject*>(function.ptr())->m_ml->ml_name) ==
             name &&
         function.is(py::module_::import("builtins").attr(name));
}

// Eager execution is left to raise the TypeError.
[[noreturn]] void fail_to_bind() { throw Unsupported("arguments that do not fit the parameters"); }

}  // namespace

void Simulator::execute_call(Frame& frame, const Instruction& instruction) {
  py::tuple args;
  py::dict kwargs;
  if (instruction.opcode == Opcode::kCallUnpacked) {
    if ((instruction.argument & 1) != 0) kwargs = frame.pop();
    args = frame.pop();
  } else {
    const py::tuple names =
        instruction.opcode == Opcode::kCall ? py::tuple() : py::tuple(frame.pop());
    const py::tuple values = frame.pop_tuple(names.size());
    for (size_t i = 0; i < names.size(); ++i) kwargs[names[i]] = values[i];
    args = frame.pop_tuple(instruction.argument - names.size());
  }
  const py::object upper = frame.pop();
  const py::object lower = frame.pop();
  if (lower && upper) args = py::make_tuple(upper) + args;
  frame.push(call(lower ? lower : upper, args, kwargs));
}

py::object Simulator::call(const py::object& function, const py::tuple& args,
                           const py::dict& kwargs) {
  if (PyFunction_Check(function.ptr())) return inline_call(function, args, kwargs);
  if (kwargs.empty() && is_builtin(function, "getattr")) return call_reflection(false, args);
  if (kwargs.empty() && is_builtin(function, "hasattr")) return call_reflection(true, args);
  // Calling what is not callable only raises.
  if (PyCallable_Check(function.ptr()) != 0 && !is_pure_call(function, args, kwargs)) {
    const bool named = kind_of(function) == Kind::kFixed;
    throw Unsupported("a call of " + (named ? function.attr("__name__").cast<std::string>()
                                            : type_name(function)));
  }
  return checked(PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr()));
}

// `getattr`, or `hasattr` if `is_test`.
py::object Simulator::call_reflection(bool is_test, const py::tuple& args) {
  const bool has_default = !is_test && args.size() == 3;
  if ((args.size() != 2 && !has_default) || !PyUnicode_CheckExact(args[1].ptr())) fail_to_bind();
  try {
    py::object value = load_attribute(args[0], args[1]);
    return is_test ? py::bool_(true) : value;
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_AttributeError) || !(is_test || has_default)) throw;
    return is_test ? py::bool_(false) : py::object(args[2]);
  }
}

py::object Simulator::inline_call(const py::object& function, const py::tuple& args,
                                  const py::dict& kwargs) {
  if (call_depth_ == kMaxCallDepth) throw Unsupported("calls nested too deeply");
  PyObject* code_object = PyFunction_GET_CODE(function.ptr());
  if (!decoded_.contains(code_object)) decoded_.emplace(code_object, decode(code_object));
  const Code& code = decoded_.at(code_object);

  Frame frame{function, std::vector<py::object>(code.local_count)};
  bind_parameters(frame, args, kwargs);
  if (const py::handle closure = PyFunction_GET_CLOSURE(function.ptr())) {
    size_t slot = code.local_count - py::len(closure);
    for (const py::handle cell : closure) frame.locals[slot++] = borrow(cell);
  }
  ++call_depth_;
  try {
    py::object result = run(frame, code);
    --call_depth_;
    return result;
  } catch (const py::error_already_set&) {
    --call_depth_;
    throw;
  }
}

py::object Simulator::function_attribute(const py::object& function, const char* name) {
  if (owns(function)) return function.attr(name);
  return variables_.read({Tracker::Source::kAttribute, function, py::str(name)});
}

void Simulator::bind_parameters(Frame& frame, const py::tuple& args, const py::dict& kwargs) {
  auto* code = reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(frame.function.ptr()));
  const py::tuple names = checked(PyCode_GetVarnames(code));
  const size_t positional = code->co_argcount;
  const size_t named = positional + code->co_kwonlyargcount;
  py::dict unused = checked(PyDict_Copy(kwargs.ptr()));
  for (size_t i = 0; i < named; ++i) {
    const bool by_position = i < positional && i < args.size();
    const bool by_name = i >= code->co_posonlyargcount && unused.contains(names[i]);
    if (by_position && by_name) fail_to_bind();
    if (by_position) {
      frame.locals[i] = args[i];
    } else if (by_name) {
      frame.locals[i] = unused.attr("pop")(names[i]);
    } else if (i < positional) {
      const py::object defaults = function_attribute(frame.function, "__defaults__");
      if (defaults.is_none() || py::len(defaults) < positional - i) fail_to_bind();
      frame.locals[i] = py::tuple(defaults)[py::len(defaults) - (positional - i)];
    } else {
      const py::object defaults = function_attribute(frame.function, "__kwdefaults__");
      if (defaults.is_none() || !defaults.contains(names[i])) fail_to_bind();
      frame.locals[i] = defaults[names[i]];
    }
  }
  size_t slot = named;
  if ((code->co_flags & CO_VARARGS) != 0) {
    frame.locals[slot++] = slice_of(args, positional, args.size());
  } else if (args.size() > positional) {
    fail_to_bind();
  }
  if ((code->co_flags & CO_VARKEYWORDS) != 0) {
    if (PyArg_ValidateKeywordArguments(unused.ptr()) == 0) throw py::error_already_set();
    frame.locals[slot] = unused;
  } else if (!unused.empty()) {
    fail_to_bind();
  }
}

}  // namespace tensorsift::engine::tracer
