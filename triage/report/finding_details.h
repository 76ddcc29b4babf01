// What a framework's engineer needs beside the reproducer. triage/README.md describes the files.
#pragma once

#include "triage/minimize/reduce.h"
#include "triage/store/campaign_store.h"

namespace tensorsift {

inline constexpr int kDetailsVersion = 1;
inline constexpr const char* kDetailsFile = "details.json";
inline constexpr const char* kIssueFile = "issue.md";

// Writes original.json, details.json and issue.md beside the finding's reproducer, in the campaign
// folder `folder`. `original` is the case before minimizing, if `reduced` has a case. Runs the
// reduced case once more on each stage. If interrupted, it leaves what was known by then.
void write_details(Target& target, const Path& folder, const Finding& finding, const Case& original,
                   const Reduced& reduced);

}  // namespace tensorsift
