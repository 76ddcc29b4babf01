// The instruction loop, and what makes it stop.
#include "engine/tracer/simulator.h"

#include <opcode.h>

#include <algorithm>
#include <utility>

#include "engine/faults/tracer.h"
#include "engine/tracer/stand_in.h"

namespace tensorsift::engine::tracer {
namespace {

using enum Opcode;

constexpr size_t kMaxSteps = 20'000;

// How many of the stack's top values the instruction computes with, rather than just moves.
size_t operand_count(Opcode opcode) {
  switch (opcode) {
    case kBinary:
    case kCompare:
    case kLoadItem:
    case kStoreItem:
    case kMatchException:
      return 2;
    case kLoadAttribute:
    case kGetIterator:
    case kNext:
    case kReraise:
      return 1;
    default:
      return 0;
  }
}

// Calls decide for themselves.
bool may_have_effects(Opcode opcode) {
  return opcode != kCall && opcode != kCallWithKeywords && opcode != kLoadAttribute &&
         opcode != kToBool && opcode != kJumpIfTrue && opcode != kJumpIfFalse;
}

}  // namespace

bool Simulator::run_until(Frame& frame, const Code& code, Stop& stop) {
  take_stand_in_use();
  std::vector<py::object> stack;
  for (; !frame.result && outer_steps_ < stop.step; ++outer_steps_) {
    const size_t next = frame.next;
    stack = frame.stack;
    has_effects_ = false;
    try {
      step(frame, code);
      continue;
    } catch (const Break& reason) {
      stop = {outer_steps_, reason.what()};
    } catch (const py::error_already_set&) {
      stop = {outer_steps_, "an exception"};  // The caller must get a real one.
    }
    frame.stack = std::move(stack);
    frame.next = next;
    return !has_effects_;
  }
  return true;
}

size_t Simulator::step_before(py::handle object) const {
  const auto birth = births_.find(object.ptr());
  return birth == births_.end() ? outer_steps_ / 2
                                : std::min(birth->second.second, outer_steps_ - 1);
}

void Simulator::step(Frame& frame, const Code& code) {
  if (++all_steps_ > kMaxSteps) throw Break("too many instructions");
  const Instruction& instruction = code.instructions[frame.next++];
  admit(frame, instruction);
  if (call_depth_ == 0) has_effects_ = may_have_effects(instruction.opcode);
  const bool is_inside_try = is_caller_inside_try_ || instruction.handler;
  const Restore<bool> restore(is_caller_inside_try_, is_inside_try);
  try {
    if (faults::kPlusEqualsMutates.is_on() && instruction.opcode == kBinary &&
        instruction.argument == NB_INPLACE_ADD && is_tensor_object(frame.peek(2))) {
      const py::object amount = frame.pop();
      frame.peek().attr("add_")(amount);
    } else {
      execute(frame, code, instruction);
    }
  } catch (const py::error_already_set& error) {
    check_progress(is_inside_try);
    handle(frame, instruction, error);
  }
  check_progress(is_inside_try);
  if (!frame.stack.empty() && frame.peek() && kind_of(frame.peek()) == Kind::kOpaque) {
    births_.try_emplace(frame.peek().ptr(), frame.peek(), outer_steps_);
  }
}

// Refuses an instruction that can be seen not to work on shadows.
void Simulator::admit(Frame& frame, const Instruction& instruction) const {
  const Opcode opcode = instruction.opcode;
  for (size_t depth = operand_count(opcode); depth > 0; --depth) {
    if (is_stand_in(frame.peek(depth)))
      throw Break("a use of " + real_type_name(frame.peek(depth)));
  }
  if ((opcode == kStoreAttribute || opcode == kDeleteAttribute) &&
      kind_of(frame.peek()) != Kind::kNamespace) {
    throw Break("changing an attribute of " + real_type_name(frame.peek()));
  }
  if (opcode == kRaise && instruction.argument != 1 &&
      (instruction.argument == 2 || frame.handled_exception.is_none() ||
       is_stand_in(frame.handled_exception))) {
    throw Break("an exception");
  }
  if (opcode == kSetFunctionAttribute && !owns(frame.peek())) throw Break("a half-made function");
  if (faults::kLoopMissesAppended.is_on() && opcode == kGetIterator &&
      PyList_Check(frame.peek().ptr())) {
    frame.peek() = py::tuple(frame.peek());
  }
}

// Takes the instruction's handler, or passes the error on.
void Simulator::handle(Frame& frame, const Instruction& instruction,
                       const py::error_already_set& error) {
  // The real objects might not have raised, and a new exception's context would be a shadow.
  const bool is_reraised =
      instruction.opcode == kReraise || error.value().is(frame.handled_exception);
  if (!is_reraised && (variables_.has_stand_ins() || !frame.handled_exception.is_none())) {
    throw Break("an exception");
  }
  if (error.matches(PyExc_RecursionError) || error.matches(PyExc_MemoryError)) {
    throw Break("an error that depends on resources");
  }
  if (!instruction.handler) throw error;
  frame.enter_handler(*instruction.handler, error.value());
}

void Simulator::check_progress(bool is_inside_try) {
  if (recorder_.data_requested()) throw Break("needs a tensor's value");
  if (take_stand_in_use()) throw Break("a use of an object that is not modelled");
  // The program runs after the simulation: too late to take a handler, or to stop short of a write.
  const size_t fallible = recorder_.fallible_operations();
  if (std::exchange(fallible_operations_seen_, fallible) == fallible) return;
  if (!is_inside_try && !variables_.has_side_effects()) return;
  if (call_depth_ == 0) has_effects_ = true;
  throw Break(is_inside_try ? "an operator that may fail on data, inside try"
                            : "an operator that may fail on data, after a side effect");
}

}  // namespace tensorsift::engine::tracer
