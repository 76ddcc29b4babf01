// Faults in kernels and their dtype rules.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {}  // namespace tensorsift::engine::faults
