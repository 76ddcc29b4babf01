#pragma once

#include <cstdint>
#include <vector>

#include "engine/tracer/decoder.h"

namespace tensorsift::engine::tracer {

// Which locals may yet be read. A trace neither guards nor computes the others.
class Liveness {
 public:
  explicit Liveness(const Code& code);

  // Just before the instruction runs. Locals beyond the width of the mask count as live.
  bool is_live(size_t slot, size_t instruction) const {
    return slot >= kWidth || (masks_[instruction] >> slot & 1) != 0;
  }

 private:
  static constexpr size_t kWidth = 64;

  uint64_t live_before(const Instruction& instruction, size_t index) const;

  std::vector<uint64_t> masks_;
};

}  // namespace tensorsift::engine::tracer
