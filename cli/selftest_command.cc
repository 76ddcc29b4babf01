// `selftest`.
#include <absl/strings/str_format.h>

#include <algorithm>

#include "cli/commands.h"
#include "fuzz/selftest.h"

namespace tensorsift {
namespace {

std::vector<FaultDescription> chosen_faults(const std::vector<std::string>& names) {
  for (const std::string& name : names) set_engine_fault(name);  // Refuses an unknown one.
  std::vector<FaultDescription> faults = engine_faults();
  if (!names.empty()) {
    std::erase_if(faults, [&names](const FaultDescription& fault) {
      return std::ranges::count(names, fault.name) == 0;
    });
  }
  return faults;
}

std::string place(const std::string& stage, const std::string& pass) {
  return pass.empty() ? stage : stage + " " + pass;
}

void print_row(const FaultResult& result, int width) {
  absl::PrintF("%-*s  ", width, result.fault.name);
  if (!result.error.empty()) {
    absl::PrintF("error: %s\n", result.error);
  } else if (!result.is_found()) {
    absl::PrintF("no     in %d cases\n", result.cases);
  } else {
    absl::PrintF("yes    %7.1f  %8d  %10d  %s%s\n", result.seconds, result.findings,
                 result.statements, place(result.stage, result.pass),
                 result.names_the_place()
                     ? ""
                     : ", but it is in " + place(result.fault.stage, result.fault.pass));
  }
  if (result.strays > 0)
    absl::PrintF("%*s  and %d that are not due to this fault\n", width, "", result.strays);
  std::fflush(stdout);
}

Json result_json(const FaultResult& result) {
  Json json = {{"name", result.fault.name},
               {"found", result.is_found()},
               {"cases", result.cases},
               {"findings", result.findings},
               {"strays", result.strays}};
  if (!result.error.empty()) json["error"] = result.error;
  if (result.is_found()) {
    json.update({{"seconds", result.seconds},
                 {"stage", result.stage},
                 {"pass", result.pass.empty() ? Json() : Json(result.pass)},
                 {"right_stage", result.names_the_place()},
                 {"statements", result.statements}});
  }
  return json;
}

// A fault that was missed counts as taking for ever.
double median_seconds(const std::vector<FaultResult>& results) {
  std::vector<double> seconds;
  seconds.reserve(results.size());
  for (const FaultResult& result : results)
    seconds.push_back(result.is_found() ? result.seconds : HUGE_VAL);
  std::ranges::sort(seconds);
  return (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2;
}

}  // namespace

int selftest_command(const Options& options) {
  const std::vector<FaultDescription> faults = chosen_faults(options.faults);
  CampaignSettings settings = options.campaign;
  settings.target = options.target;
  settings.out = options.out.empty() ? options.target.scratch / "campaigns" : options.out;
  int width = 0;
  for (const FaultDescription& fault : faults) width = std::max<int>(width, fault.name.size());
  if (!options.json)
    absl::PrintF("%-*s  found  seconds  findings  statements  stage\n", width, "fault");
  std::vector<FaultResult> results;
  run_selftest(settings, faults, [&](const FaultResult& result) {
    results.push_back(result);
    if (!options.json) print_row(result, width);
  });

  const int64_t found = std::ranges::count_if(results, &FaultResult::is_found);
  const int64_t placed = std::ranges::count_if(results, &FaultResult::names_the_place);
  const int64_t single = std::ranges::count(results, 1, &FaultResult::findings);
  if (options.json) {
    Json rows = Json::array();
    for (const FaultResult& result : results) rows.push_back(result_json(result));
    print_json({{"seed", settings.seed},
                {"found", found},
                {"right_stage", placed},
                {"one_finding", single},
                {"median_seconds", median_seconds(results)},
                {"faults", rows}});
  } else {
    absl::PrintF(
        "\nFound %d of %d, in a median of %.1f s (seed %d): %d at the right stage, %d with one "
        "finding.\n",
        found, results.size(), median_seconds(results), settings.seed, placed, single);
  }
  if (std::ranges::any_of(results, [](const FaultResult& result) { return !result.error.empty(); }))
    return kCannotRun;
  const bool is_clean = std::ranges::count(results, 0, &FaultResult::strays) == std::ssize(results);
  return placed == std::ssize(results) && is_clean ? kNothingNew : kFaultMissed;
}

}  // namespace tensorsift
