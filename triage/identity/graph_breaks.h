// Code at which a tracer may have to end its graph, and the same case with other such code.
#pragma once

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

enum class GraphBreak : uint8_t { kTensorData, kNumpy };

constexpr auto enum_names(GraphBreak) { return std::array{"tensor data", "NumPy"}; }

// Each expression of that kind gets its value from a new argument: through `replacement`, or else
// directly. Nothing if there is none, or if the replacement cannot give such a value.
std::optional<Case> with_breaks_replaced(const Case& test_case, GraphBreak kind,
                                         std::optional<GraphBreak> replacement,
                                         const Dialect& dialect);

}  // namespace tensorsift
