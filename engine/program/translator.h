#pragma once

#include "engine/program/ir.h"
#include "engine/program/legacy.h"

namespace tensorsift::engine {

// Gives a verified SSA program that takes the same feeds.
ir::Program translate(const legacy::Program& program);

}  // namespace tensorsift::engine
