// Control flow, names, calls and exceptions.
#include "engine/tracer/interpreter.h"

#include <utility>

namespace tensorsift::engine::tracer {
namespace {

using enum Opcode;

bool truth(const py::object& value) { return checked(PyObject_IsTrue(value.ptr())) != 0; }

py::object bound(py::object value, const Code& code, size_t slot) {
  if (value) return value;
  const bool is_free = slot >= code.local_count() - code.raw()->co_nfreevars;
  raise_error(is_free ? PyExc_NameError : PyExc_UnboundLocalError,
              std::string("cannot access ") + (is_free ? "free" : "local") + " variable '" +
                  code.local_name(slot).cast<std::string>() +
                  "' where it is not associated with a value" +
                  (is_free ? " in enclosing scope" : ""));
}

py::object as_exception(py::object value) {
  if (PyExceptionClass_Check(value.ptr())) value = value();
  if (!PyExceptionInstance_Check(value.ptr())) {
    raise_error(PyExc_TypeError, "exceptions must derive from BaseException");
  }
  return value;
}

[[noreturn]] void reraise(const py::object& exception) {
  PyErr_Restore(py::type::of(exception).release().ptr(), exception.inc_ref().ptr(),
                PyException_GetTraceback(exception.ptr()));
  throw py::error_already_set();
}

[[noreturn]] void execute_raise(Frame& frame, size_t operand_count) {
  if (operand_count == 0) {
    if (!frame.handled_exception.is_none()) reraise(frame.handled_exception);
    if (PyObject* callers = PyErr_GetHandledException()) reraise(checked(callers));
    raise_error(PyExc_RuntimeError, "No active exception to reraise");
  }
  const py::object cause = operand_count == 2 ? frame.pop() : py::object();
  const py::object exception = as_exception(frame.pop());
  if (cause) exception.attr("__cause__") = cause.is_none() ? cause : as_exception(cause);
  py::set_error(py::type::handle_of(exception), exception);
  throw py::error_already_set();
}

bool matches(const py::object& exception, const py::object& pattern) {
  for (const py::handle type : PyTuple_Check(pattern.ptr()) ? pattern : py::make_tuple(pattern)) {
    if (!PyExceptionClass_Check(type.ptr())) {
      raise_error(PyExc_TypeError,
                  "catching classes that do not inherit from BaseException is not allowed");
    }
  }
  return PyErr_GivenExceptionMatches(exception.ptr(), pattern.ptr()) != 0;
}

void advance_loop(Frame& frame, size_t exit) {
  if (py::object item = next_item(frame.peek())) return frame.push(std::move(item));
  frame.pop();
  frame.next = exit;
}

void set_function_attribute(Frame& frame, size_t flag) {
  py::object function = frame.pop();
  const py::object value = frame.pop();
  if (flag == 1) checked(PyFunction_SetDefaults(function.ptr(), value.ptr()));
  if (flag == 2) checked(PyFunction_SetKwDefaults(function.ptr(), value.ptr()));
  if (flag == 4) {  // As names and values in turn, which the function makes a dict when asked.
    Py_XSETREF(reinterpret_cast<PyFunctionObject*>(function.ptr())->func_annotations,
               value.inc_ref().ptr());
  }
  if (flag == 8) checked(PyFunction_SetClosure(function.ptr(), value.ptr()));
  if (flag == 16) function.attr("__annotate__") = value;
  frame.push(std::move(function));
}

}  // namespace

void raise_error(PyObject* type, const std::string& message) {
  py::set_error(type, message.c_str());
  throw py::error_already_set();
}

py::object next_item(const py::object& iterator) {
  PyObject* item = PyIter_Next(iterator.ptr());
  return item != nullptr || PyErr_Occurred() != nullptr ? checked(item) : py::object();
}

py::object Interpreter::load_name(const py::object& names, py::handle name) {
  PyObject* value = PyObject_GetItem(names.ptr(), name.ptr());
  if (value != nullptr || PyErr_ExceptionMatches(PyExc_KeyError) == 0) return checked(value);
  PyErr_Clear();
  return {};
}

py::object Interpreter::load_cell(const py::object& cell) { return borrow(PyCell_GET(cell.ptr())); }

void Interpreter::store_name(const py::object& names, py::handle name, py::object value) {
  checked(PyDict_SetItem(names.ptr(), name.ptr(), value.ptr()));
}

void Interpreter::store_cell(const py::object& cell, py::object value) {
  checked(PyCell_Set(cell.ptr(), value.ptr()));
}

py::object Interpreter::load_attribute(const py::object& owner, py::handle name) {
  return owner.attr(name);
}

py::object Interpreter::load_global(const Frame& frame, py::handle name) {
  const auto* function = reinterpret_cast<PyFunctionObject*>(frame.function.ptr());
  for (PyObject* names : {function->func_globals, function->func_builtins}) {
    if (py::object value = load_name(borrow(names), name)) return value;
  }
  raise_error(PyExc_NameError, "name '" + name.cast<std::string>() + "' is not defined");
}

void Interpreter::execute_call(Frame& frame, const Instruction& instruction) {
  Call pending;
  if (instruction.opcode == kCallUnpacked) {
    if (const py::object keywords = (instruction.argument & 1) != 0 ? frame.pop() : py::object())
      pending.kwargs = keywords;
    pending.args = frame.pop();
  } else {
    const py::tuple names = instruction.opcode == kCall ? py::tuple() : py::tuple(frame.pop());
    const py::tuple values = frame.pop_tuple(names.size());
    for (size_t i = 0; i < names.size(); ++i) pending.kwargs[names[i]] = values[i];
    pending.args = frame.pop_tuple(instruction.argument - names.size());
  }
  const py::object upper = frame.pop();
  const py::object lower = frame.pop();
  if (lower && upper) pending.args = py::make_tuple(upper) + pending.args;
  pending.function = lower ? lower : upper;
  frame.push(call(frame, pending));
}

void Interpreter::execute(Frame& frame, const Code& code, const Instruction& instruction) {
  const size_t argument = instruction.argument;
  const py::handle operand = instruction.operand;
  const auto jump_if = [&](bool taken) { frame.next = taken ? argument : frame.next; };
  switch (instruction.opcode) {
    case kPop:
      frame.pop();
      return;
    case kPushNull:
      return frame.push({});
    case kCopy:
      return frame.push(frame.peek(argument));
    case kSwap:
      return std::swap(frame.peek(), frame.peek(argument));
    case kLoadConstant:
      return frame.push(borrow(operand));

    case kLoadLocal:
      return frame.push(bound(frame.locals[argument], code, argument));
    case kTakeLocal:
      return frame.push(std::exchange(frame.locals[argument], {}));
    case kStoreLocal:
      frame.locals[argument] = frame.pop();
      return;
    case kDeleteLocal:
      bound(std::exchange(frame.locals[argument], {}), code, argument);
      return;
    case kMakeCell:
      frame.locals[argument] = created(checked(PyCell_New(frame.locals[argument].ptr())));
      return;
    case kLoadCell:
      return frame.push(bound(load_cell(frame.locals[argument]), code, argument));
    case kStoreCell:
      return store_cell(frame.locals[argument], frame.pop());
    case kLoadGlobal:
      return frame.push(load_global(frame, operand));
    case kStoreGlobal:
      return store_name(borrow(PyFunction_GET_GLOBALS(frame.function.ptr())), operand, frame.pop());
    case kLoadAttribute:
      return frame.push(load_attribute(frame.pop(), operand));
    case kStoreAttribute: {
      const py::object owner = frame.pop();
      return py::setattr(owner, operand, frame.pop());
    }
    case kDeleteAttribute:
      return py::delattr(frame.pop(), operand);

    case kJump:
      return jump_if(true);
    case kJumpIfTrue:
      return jump_if(truth(frame.pop()));
    case kJumpIfFalse:
      return jump_if(!truth(frame.pop()));
    case kJumpIfNone:
      return jump_if(frame.pop().is_none());
    case kJumpIfNotNone:
      return jump_if(!frame.pop().is_none());
    case kJumpIfTrueOrPop:
    case kJumpIfFalseOrPop:
      if (truth(frame.peek()) == (instruction.opcode == kJumpIfTrueOrPop)) return jump_if(true);
      frame.pop();
      return;
    case kNext:
      return advance_loop(frame, argument);
    case kReturn:
      frame.result = frame.pop();
      return;

    case kCall:
    case kCallWithKeywords:
    case kCallUnpacked:
      return execute_call(frame, instruction);
    case kMakeFunction:
      return frame.push(created(checked(
          PyFunction_New(frame.pop().ptr(), PyFunction_GET_GLOBALS(frame.function.ptr())))));
    case kSetFunctionAttribute:
      return set_function_attribute(frame, argument);

    case kRaise:
      execute_raise(frame, argument);
    case kReraise:
      reraise(frame.pop());
    case kEnterHandler:
      frame.push(frame.peek());
      frame.peek(2) = std::exchange(frame.handled_exception, frame.peek());
      return;
    case kLeaveHandler:
      frame.handled_exception = frame.pop();
      return;
    case kMatchException: {
      const py::object pattern = frame.pop();
      return frame.push(py::bool_(matches(frame.peek(), pattern)));
    }

    default:
      return apply_to_stack(frame, instruction);
  }
}

}  // namespace tensorsift::engine::tracer
