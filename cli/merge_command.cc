// `merge`.
#include <list>

#include "base/user_error.h"
#include "cli/combining.h"
#include "cli/conclusion.h"
#include "cli/output.h"
#include "triage/report/report.h"
#include "triage/store/merge.h"

namespace tensorsift {
namespace {

// As in a campaign, a regression that the file covers fails one run, and is known in the next.
void accept_old_regressions(CampaignStore& store, std::span<const Finding> before,
                            const KnownFindings& known) {
  for (const Finding& earlier : before) {
    Finding finding = *store.find(earlier.id);
    const RunRecord* run = store.find_run(finding.checked_in);
    if (earlier.state != FindingState::kRegressed || finding.state != FindingState::kRegressed ||
        run == nullptr || run->id == earlier.checked_in ||
        !is_accepted(finding, store, known, run->version))
      continue;
    finding.state = FindingState::kKnown;
    store.save(finding);
  }
}

// Also sets the target and the seed of `options` to those of the latest run.
Progress merge_folders(Options& options) {
  const KnownFindings known = read_known_findings(options.known);
  // All are opened first, so that a mistyped name leaves `--out` as it was.
  std::list<CampaignStore> sources;
  for (const Path& folder : options.files)
    sources.emplace_back(folder, CampaignStore::Access::kRead);

  CampaignStore store(options.out);
  const std::vector<Finding> before = store.findings();
  TargetsOnDemand targets(options);
  std::string problem;
  const auto note_gap = [&problem](const CampaignStore& folder) {
    if (const std::string gap = gap_in(folder); problem.empty() && !gap.empty())
      problem = folder.folder().string() + ": " + gap;
  };
  for (const CampaignStore& source : sources) {
    if (stop_requested()) throw Interrupted{};
    if (std::filesystem::equivalent(source.folder(), store.folder())) continue;
    merge_into(store, source, std::ref(targets));
    note_gap(source);
  }
  note_gap(store);
  if (!options.known.empty()) apply_known(store, known);
  accept_old_regressions(store, before, known);

  Progress sum = sum_of_runs(store, 0, known);
  waive_below(options.campaign.least_severity, sum.findings);
  const std::vector<RunRecord>& runs = store.runs();
  const int64_t unfinished = std::ranges::count_if(
      runs, [](const RunRecord& run) { return run.status != RunStatus::kFinished; });
  sum.notes.push_back(
      "Merged " + counted(sources.size(), "folder") + "; the result has " +
      counted(runs.size(), "run") +
      (unfinished > 0 ? ", of which " + std::to_string(unfinished) + " did not finish" : ""));
  std::ranges::copy(targets.notes(), std::back_inserter(sum.notes));
  options.campaign.seed = 0;
  if (!runs.empty()) {
    const RunRecord& latest = *std::ranges::max_element(runs, {}, &RunRecord::started);
    options.target.name = latest.target;
    options.campaign.seed = latest.seed;
  }
  if (problem.empty() || exit_status_of(sum.findings) != kNothingNew) return sum;
  write_report(store);
  throw UserError(problem);
}

}  // namespace

int merge_command(const Options& given) {
  Options options = given;
  const Progress sum = merge_folders(options);
  return conclude("merge", options, sum, case_counts(sum));
}

}  // namespace tensorsift
