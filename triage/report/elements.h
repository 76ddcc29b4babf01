// The elements of a result that lie outside what the reference allows.
#pragma once

#include "triage/report/stage_results.h"

namespace tensorsift {

// A Table as JSON, with a row for each wrong element and a column for each result that
// has a value of the right shape. Null unless the finding is about the elements of an array.
Json differing_elements(const Reduced& reduced, const Dialect& dialect,
                        std::span<const StageResult> stages,
                        const std::optional<StageResult>& baseline);

}  // namespace tensorsift
