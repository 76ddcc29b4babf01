// Reads the binary part of the reply to `run`, which targets/worker/README.md describes.
#pragma once

#include "targets/target.h"

namespace tensorsift {

struct Records {
  std::string coverage;  // Words of (id << 8) | count.
  std::vector<Run> runs;
};

enum class Arrays : bool { kOrdinary, kCompact };

// Whatever the reply holds, this gives a value or throws UserError.
Records records_from(const Json& reply, Arrays arrays = Arrays::kOrdinary);

}  // namespace tensorsift
