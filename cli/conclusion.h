// How a command that runs or combines campaigns begins and ends.
#pragma once

#include "cli/commands.h"

namespace tensorsift {

// Reads the file of known findings.
CampaignSettings campaign_settings(const Options& options);

// Writes the report, JUnit file and job summary, prints the result, and gives the exit status.
// The campaign's Record must be closed or saved.
int conclude(const std::string& command, const Options& options, const Progress& result);

// Tells CI that the command could not run. It throws nothing, as the caller has an error to raise.
void report_failure(const std::string& command, const Options& options, const std::string& problem);

}  // namespace tensorsift
