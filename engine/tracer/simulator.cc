// The instruction loop: control flow, locals and exceptions.
#include "engine/tracer/simulator.h"

#include <utility>

namespace tensorsift::engine::tracer {
namespace {

using enum Opcode;

constexpr size_t kMaxSteps = 100'000;

bool truth(const py::object& value) { return checked(PyObject_IsTrue(value.ptr())) != 0; }

// Eager execution is left to raise the error.
py::object bound(py::object local) {
  if (!local) throw Unsupported("an unbound local");
  return local;
}

[[noreturn]] void throw_exception(const py::object& exception) {
  const bool is_class = PyExceptionClass_Check(exception.ptr());
  if (!is_class && !PyExceptionInstance_Check(exception.ptr())) {
    throw Unsupported("raising what is not an exception");
  }
  py::set_error(is_class ? py::handle(exception) : py::type::handle_of(exception),
                is_class ? py::tuple() : exception);
  throw py::error_already_set();
}

bool matches(const py::object& exception, const py::object& pattern) {
  for (const py::handle type : PyTuple_Check(pattern.ptr()) ? pattern : py::make_tuple(pattern)) {
    if (!PyExceptionClass_Check(type.ptr())) throw Unsupported("catching what is not an exception");
  }
  return PyErr_GivenExceptionMatches(exception.ptr(), pattern.ptr()) != 0;
}

void advance_loop(Frame& frame, size_t exit) {
  if (PyObject* item = PyIter_Next(frame.peek().ptr())) return frame.push(checked(item));
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  frame.pop();
  frame.next = exit;
}

void set_function_attribute(Frame& frame, size_t flag) {
  py::object function = frame.pop();
  const py::object value = frame.pop();
  // Flag 4 gives annotations, which simulated code has no way to read.
  if (flag == 1) checked(PyFunction_SetDefaults(function.ptr(), value.ptr()));
  if (flag == 2) checked(PyFunction_SetKwDefaults(function.ptr(), value.ptr()));
  if (flag == 8) checked(PyFunction_SetClosure(function.ptr(), value.ptr()));
  frame.push(std::move(function));
}

py::object namespace_only(py::object owner) {
  if (kind_of(owner) != Kind::kNamespace) {
    throw Unsupported("changing an attribute of " + type_name(owner));
  }
  return owner;
}

}  // namespace

py::object Frame::pop() {
  py::object value = std::move(stack.back());
  stack.pop_back();
  return value;
}

py::tuple Frame::pop_tuple(size_t count) {
  py::tuple items(count);
  while (count > 0) items[--count] = pop();
  return items;
}

py::object Simulator::simulate_call() {
  const py::object function = variables_.read({Tracker::Source::kFunction});
  const py::tuple args = variables_.read({Tracker::Source::kPositional});
  return inline_call(function, args, variables_.read({Tracker::Source::kKeywords}));
}

py::object Simulator::run(Frame& frame, const Code& code) {
  const size_t enclosing_handlers = frames_with_handler_;
  while (!frame.result) {
    const Instruction& instruction = code.instructions.at(frame.next++);
    const std::optional<Handler>& handler = instruction.handler;
    frames_with_handler_ = enclosing_handlers + (handler ? 1 : 0);
    try {
      execute(frame, instruction);
    } catch (const py::error_already_set& error) {
      check_progress();
      if (error.matches(PyExc_RecursionError) || error.matches(PyExc_MemoryError)) {
        throw Unsupported("an error that depends on resources");
      }
      if (!handler) throw;
      frame.stack.resize(handler->stack_depth);
      if (handler->pushes_position) frame.push(py::none());
      frame.push(error.value());
      frame.next = handler->target;
    }
    check_progress();
  }
  return frame.result;
}

void Simulator::check_progress() {
  if (recorder_.data_requested()) throw Unsupported("needs a tensor's value");
  if (++steps_ > kMaxSteps) throw Unsupported("too many instructions");
  // The program runs after the simulation: too late to take a handler, or to stop short of a write.
  const size_t fallible = recorder_.fallible_operations();
  if (std::exchange(fallible_operations_seen_, fallible) == fallible) return;
  if (frames_with_handler_ > 0) throw Unsupported("an operator that may fail on data, inside try");
  if (variables_.has_side_effects()) {
    throw Unsupported("an operator that may fail on data, after a side effect");
  }
}

void Simulator::raise(Frame& frame, size_t operand_count) const {
  if (operand_count == 2) throw Unsupported("raise ... from");
  throw_exception(operand_count == 0 ? handled_exception_ : frame.pop());
}

void Simulator::execute(Frame& frame, const Instruction& instruction) {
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
      return frame.push(bound(frame.locals[argument]));
    case kTakeLocal:
      return frame.push(std::exchange(frame.locals[argument], {}));
    case kStoreLocal:
      frame.locals[argument] = frame.pop();
      return;
    case kDeleteLocal:
      bound(std::exchange(frame.locals[argument], {}));
      return;
    case kMakeCell:
      frame.locals[argument] = own(checked(PyCell_New(frame.locals[argument].ptr())));
      return;
    case kLoadCell:
      return frame.push(bound(load_cell(frame.locals[argument])));
    case kStoreCell:
      return store_cell(frame.locals[argument], frame.pop());
    case kLoadGlobal:
      return frame.push(load_global(frame, operand));
    case kStoreGlobal:
      return variables_.write(
          {Tracker::Source::kName, frame.function.attr("__globals__"), borrow(operand)},
          frame.pop());
    case kLoadAttribute:
      return frame.push(load_attribute(frame.pop(), operand));
    case kStoreAttribute: {
      const py::object owner = frame.pop();
      return py::setattr(namespace_only(owner), operand, frame.pop());
    }
    case kDeleteAttribute:
      return py::delattr(namespace_only(frame.pop()), operand);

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
      return frame.push(own(checked(
          PyFunction_New(frame.pop().ptr(), PyFunction_GET_GLOBALS(frame.function.ptr())))));
    case kSetFunctionAttribute:
      return set_function_attribute(frame, argument);

    case kRaise:
      raise(frame, argument);
    case kReraise:
      throw_exception(frame.pop());
    case kEnterHandler:
      frame.push(frame.peek());
      frame.peek(2) = std::exchange(handled_exception_, frame.peek());
      return;
    case kLeaveHandler:
      handled_exception_ = frame.pop();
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
