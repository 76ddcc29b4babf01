// The file of accepted findings that a project commits. docs/formats.md describes it.
#pragma once

#include <set>
#include <span>

#include "triage/record.h"

namespace tensorsift {

// The ids that it lists. Throws UserError, with the line, if the file is not valid.
std::set<std::string> read_known_findings(const Path& path);

// Appends the findings that it does not list yet, leaving what people wrote there as it is.
// Gives how many it added.
int accept_findings(const Path& path, std::span<const Finding> findings);

}  // namespace tensorsift
