// Which dtype a set of operands computes in.
#pragma once

#include <span>

#include "reference/dialects/dialect.h"

namespace tensorsift {

// Throws Unmodelled where the rules promise nothing.
DType promote(std::span<const Array* const> operands, const Promotion& rules);

}  // namespace tensorsift
