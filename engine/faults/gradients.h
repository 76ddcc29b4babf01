// Faults in automatic differentiation.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {}  // namespace tensorsift::engine::faults
