#include "engine/tracer/liveness.h"

#include <utility>

#include "engine/faults/tracer.h"

namespace tensorsift::engine::tracer {

Liveness::Liveness(const Code& code) : masks_(code.instructions.size() + 1) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = code.instructions.size(); i-- > 0;) {
      const uint64_t live = live_before(code.instructions[i], i);
      changed |= std::exchange(masks_[i], live) != live;
    }
  }
}

uint64_t Liveness::live_before(const Instruction& instruction, size_t index) const {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  const bool goes_on =
      opcode != kJump && opcode != kReturn && opcode != kRaise && opcode != kReraise;
  uint64_t live = goes_on ? masks_[index + 1] : 0;
  if (is_jump(opcode)) live |= masks_[instruction.argument];
  if (opcode >= kLoadLocal && opcode <= kStoreCell && instruction.argument < kWidth) {
    const uint64_t bit = uint64_t{1} << instruction.argument;
    live = opcode == kStoreLocal ? live & ~bit : live | bit;
  }
  if (faults::kLivenessIgnoresHandlers.is_on()) return live;
  return instruction.handler ? live | masks_[instruction.handler->target] : live;
}

}  // namespace tensorsift::engine::tracer
