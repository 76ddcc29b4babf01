// What a hit comes down to. It reads the earlier findings, runs cases, and stores nothing.
#pragma once

#include "triage/hit.h"
#include "triage/minimize/reduce.h"
#include "triage/store/finding.h"

namespace tensorsift {

struct EarlierFindings {
  std::span<const Finding> findings;
  std::function<Case(const Finding&)> case_of;
  std::string run;  // The id of the run in progress.
};

struct HitOutcome {
  enum class Kind : uint8_t { kUnconfirmed, kRepeat, kFinding };

  Kind kind = Kind::kUnconfirmed;
  // The one that it repeats, with what the hit adds to it; or a new one under the hash of its
  // signature.
  Finding finding;
  // By id, for earlier findings that were stored without them.
  std::map<std::string, Conditions> derived_conditions;
  // Of a new finding.
  std::optional<Reduced> reduced;
  bool is_steady = true;
  // Of a repeat: the case without that finding's trigger, if it then fails in another way or at a
  // later stage.
  std::optional<Hit> rest;
};

// Minimizing stops at `deadline`, with what it has by then.
HitOutcome investigate(Tester& tester, const Hit& hit, const EarlierFindings& earlier,
                       Deadline deadline);

// All that is known of a failure without experiments. The id is the hash of its signature.
Finding describe(Tester& tester, const Case& test_case, const Failure& failure);
// For a finding that was stored without them. Nothing if its case no longer fails in its way.
std::optional<Conditions> derive_conditions(Tester& tester, const Finding& finding,
                                            const Case& stored);
// A hit, if the finding has got worse: its error is larger, or has spread to values that were
// right. Its case has just failed in this way.
std::optional<Hit> look_beside(Tester& tester, const Finding& finding, const Case& test_case,
                               const Failure& failure);

}  // namespace tensorsift
