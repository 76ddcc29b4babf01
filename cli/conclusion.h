// How a command that runs or combines campaigns begins and ends.
#pragma once

#include "cli/commands.h"

namespace tensorsift {

// Reads the file of known findings.
CampaignSettings campaign_settings(const Options& options);

// Writes the report and gives its path. With --json, prints the result. The campaign's
// CampaignStore must be closed or saved.
Path publish_report(const Options& options, const Progress& result);

// Does that, prints the result for people, writes the JUnit file and job summary, and gives the
// exit status. `counts` is the sentence that says how much was checked.
int conclude(const std::string& command, const Options& options, const Progress& result,
             const std::string& counts);

// Tells CI that the command could not run. It throws nothing, as the caller has an error to raise.
void report_failure(const std::string& command, const Options& options, const std::string& problem);

}  // namespace tensorsift
