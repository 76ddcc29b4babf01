// What a command leaves for people and for CI. triage/README.md describes it.
#pragma once

#include "triage/store/campaign_store.h"

namespace tensorsift {

// As `--json` prints it.
Json finding_json(const Finding& finding);

// Writes report.html into the store's folder, and gives its path. It runs no case.
Path write_report(const CampaignStore& store);

// How one command ended.
struct Conclusion {
  std::string command;  // "fuzz", "verify" or "report".
  std::string target;
  Path folder;
  int exit_status = 0;
  std::string problem;            // Why the command could not run, with exit status 2.
  std::vector<Finding> findings;  // Those that the exit status goes by, in any state.
  double seconds = 0;
  // Plain sentences, such as the count of cases, or that a known finding no longer reproduces.
  std::vector<std::string> notes;
  Json extra = Json::object();  // That of the run, for the properties of `verify`.
};

// Both do nothing if `file` is empty. The summary is added to what the file holds.
void write_junit(const Path& file, const Conclusion& conclusion);
void write_summary(const Path& file, const Conclusion& conclusion);

}  // namespace tensorsift
