// What a framework's engineer needs beside the reproducer. docs/reports.md describes the files.
#pragma once

#include "triage/record.h"
#include "triage/reduce.h"

namespace tensorsift {

// Writes original.json, details.json and issue.md beside the finding's reproducer, in the campaign
// folder `folder`. `original` is the case before minimizing. Runs the reduced case once more on
// each stage. If it is interrupted, it writes what it has before it throws.
void write_dossier(Target& target, const Path& folder, const Finding& finding, const Case& original,
                   const Reduced& reduced);

}  // namespace tensorsift
