// A failure that needs other cases, before it or beside it, as one case that needs none.
#pragma once

#include "triage/confirm/tester.h"

namespace tensorsift {

// Both run in each call of the result, `first` first.
Case side_by_side(const Case& first, const Case& second);
// The calls of `first`, and then those of `second`. An argument picks the code, so a compiler makes
// a graph for each.
Case one_after_the_other(const Case& first, const Case& second);

// Bisects `history`, which ran before `test_case` failed on `stage`, and joins what is needed of it
// to that case. The result has failed in a fresh worker.
std::optional<Case> with_earlier_cases(Tester& tester, const Case& test_case,
                                       const std::string& stage, std::span<const Case> history,
                                       Deadline deadline);

}  // namespace tensorsift
