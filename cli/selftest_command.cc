// `selftest`.
#include <absl/strings/str_format.h>

#include <algorithm>

#include "base/user_error.h"
#include "cli/output.h"
#include "fuzz/campaign/selftest.h"

namespace tensorsift {
namespace {

// Those named, or else all of the device that is asked for.
std::vector<FaultDescription> chosen_faults(const std::vector<std::string>& names,
                                            const std::string& device) {
  std::vector<FaultDescription> faults = engine_faults();
  std::erase_if(faults, [&](const FaultDescription& fault) {
    return names.empty() ? !device.empty() && fault.device != device
                         : std::ranges::count(names, fault.name) == 0;
  });
  return faults;
}

// Takes out the faults that need a GPU where there is none, and says why of each.
Json skip_unusable(std::vector<FaultDescription>& faults) {
  Json skipped = Json::array();
  std::erase_if(faults, [&skipped](const FaultDescription& fault) {
    if (fault.device != "cuda" || engine_gpu().problem.empty()) return false;
    skipped.push_back({{"name", fault.name}, {"why", engine_gpu().problem}});
    return true;
  });
  return skipped;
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
                     : ", but it is in " + place(result.fault.full_stage(), result.fault.pass));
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
  std::vector<FaultDescription> faults = chosen_faults(options.faults, options.target.device);
  int width = 0;
  for (const FaultDescription& fault : faults) width = std::max<int>(width, fault.name.size());
  const Json skipped = skip_unusable(faults);
  if (faults.empty() || (options.target.device == "cuda" && !engine_gpu().problem.empty()))
    throw UserError("engine cannot use device 'cuda': " + engine_gpu().problem);
  CampaignSettings settings = options.campaign;
  settings.target = options.target;
  settings.out = options.out.empty() ? options.target.scratch / "campaigns" : options.out;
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
                {"faults", rows},
                {"skipped", skipped}});
  } else {
    for (const Json& fault : skipped) {
      absl::PrintF("%-*s  skipped: %s\n", width, fault["name"].get<std::string>(),
                   fault["why"].get<std::string>());
    }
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
