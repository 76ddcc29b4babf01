#include "cli/combining.h"

#include <absl/strings/str_join.h>

#include "base/user_error.h"
#include "cli/output.h"
#include "triage/baseline.h"
#include "triage/store/merge.h"

namespace tensorsift {
namespace {

// The latest word on each entry, unless some machine still saw it fail.
std::vector<KnownVerdict> verdicts_on(const KnownFindings& known, const CampaignStore& store,
                                      std::span<const RunRecord* const> runs) {
  std::vector<KnownVerdict> verdicts;
  for (const KnownEntry& entry : known.entries) {
    if (std::ranges::count(verdicts, entry.id, &KnownVerdict::id) > 0) continue;
    KnownVerdict verdict{entry.id, entry.title, KnownStatus::kUnchecked, "no run replayed it"};
    for (const RunRecord* run : runs) {
      const auto found = std::ranges::find(run->known, entry.id, &KnownVerdict::id);
      if (found != run->known.end() &&
          (found->status != KnownStatus::kUnchecked || verdict.status == KnownStatus::kUnchecked))
        verdict = *found;
    }
    if (const Finding* finding = store.find(entry.id);
        finding != nullptr && finding->state == FindingState::kKnown)
      verdict = {entry.id, entry.title, KnownStatus::kReproduces};
    verdicts.push_back(verdict);
  }
  return verdicts;
}

}  // namespace

Target* TargetsOnDemand::operator()(const Finding& finding, const CampaignStore& store) {
  if (stop_requested()) return nullptr;
  const std::string framework = finding.stage.substr(0, finding.stage.rfind(':'));
  const auto miss = [&](const std::string& why) {
    notes_.insert("Some findings on " + framework + " are from an earlier release, and can be " +
                  "grouped only by running them: " + why);
    return nullptr;
  };
  TargetSettings settings = options_.target;
  if (!options_.target_was_given) {
    // A folder may come from anywhere, so a file that it names is never run.
    if (std::ranges::count(kFrameworks, framework) == 0) return miss("give --target");
    settings.name = framework;
  }
  if (settings.device.empty()) settings.device = device_of(finding.stage);
  if (const RunRecord* run = store.find_run(finding.checked_in); run && settings.fault.empty())
    settings.fault = run->fault;
  if (settings.options.empty()) settings.options = options_of(finding, store);
  const auto [entry, is_new] = targets_.try_emplace(
      Json::array({settings.name, settings.device, settings.fault, settings.options}).dump());
  try {
    if (is_new) entry->second = std::make_unique<Target>(settings);
  } catch (const UserError& error) {
    return miss(error.what());
  }
  return entry->second.get();
}

Progress sum_of_runs(const CampaignStore& store, size_t first_run, const KnownFindings& known) {
  std::vector<const RunRecord*> runs;
  for (const RunRecord& run : std::span(store.runs()).subspan(first_run)) runs.push_back(&run);
  std::ranges::sort(runs, {}, &RunRecord::started);

  Progress sum{.is_searching = false, .findings = store.findings()};
  std::set<std::string> versions;
  std::string baseline;
  double covered_until = 0;
  int64_t coverage = 0;
  for (const RunRecord* run : runs) {
    sum.tally += run->tally;
    sum.cpu_seconds += run->cpu_seconds;
    sum.unconfirmed_hits += run->unconfirmed_hits;
    // Time in which several ran counts once.
    const double end = run->started + run->seconds;
    sum.seconds += std::max(0.0, end - std::max(covered_until, run->started));
    covered_until = std::max(covered_until, end);
    // Which edges each run reached is not kept, so this is a lower bound on their union.
    if (!run->samples.empty()) coverage = std::max(coverage, run->samples.back().coverage);
    if (!run->version.empty()) versions.insert(run->version);
    if (run->extra.contains("baseline")) baseline = run->extra["baseline"].value("version", "");
  }
  sum.version = versions.empty() ? "unknown version" : absl::StrJoin(versions, "; ");
  sum.waiting_hits = files_under(store.folder() / "waiting").size();
  sum.known = verdicts_on(known, store, runs);
  sum.extra["coverage"] = coverage;
  sum.extra["runs"] = runs.size();
  if (!baseline.empty()) {
    sum.extra["baseline"] = baseline_summary(store.folder(), baseline);
    sum.notes.push_back(baseline_text(sum.extra["baseline"]));
  }
  return sum;
}

std::string gap_in(const CampaignStore& store) {
  const std::vector<RunRecord>& runs = store.runs();
  if (runs.empty()) return "no run is recorded";
  const RunRecord& latest = *std::ranges::max_element(runs, {}, &RunRecord::started);
  if (latest.extra.contains("problem"))
    return "the latest run failed: " + latest.extra.value("problem", "");
  if (latest.status == RunStatus::kFailed) return "the latest run failed";
  const auto judged_nothing = [](const RunRecord& run) {
    return run.command == "verify" ? run.tally.valid == 0
                                   : run.tally.cases == run.tally.unsupported;
  };
  if (std::ranges::all_of(runs, judged_nothing)) return "no case was judged";
  return unexamined_hits({}, files_under(store.folder() / "waiting").size());
}

}  // namespace tensorsift
