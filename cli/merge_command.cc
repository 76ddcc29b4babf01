// `merge`.
#include <list>

#include "cli/combining.h"
#include "cli/conclusion.h"
#include "cli/output.h"
#include "base/user_error.h"
#include "triage/store/merge.h"
#include "triage/report/report.h"

namespace tensorsift {
namespace {

// As in a campaign, a regression that the file covers fails one run, and is known in the next.
void accept_old_regressions(Record& record, std::span<const Finding> before,
                            const KnownFindings& known) {
  for (const Finding& earlier : before) {
    Finding finding = *record.find(earlier.id);
    const RunRecord* run = record.find_run(finding.checked_in);
    if (earlier.state != "regressed" || finding.state != "regressed" || run == nullptr ||
        run->id == earlier.checked_in || !is_accepted(finding, record, known, run->version))
      continue;
    finding.state = "known";
    record.save(finding);
  }
}

// Also sets the target and the seed of `options` to those of the latest run.
Progress merge_folders(Options& options) {
  const KnownFindings known = read_known_findings(options.known);
  // All are opened first, so that a mistyped name leaves `--out` as it was.
  std::list<Record> sources;
  for (const Path& folder : options.files) sources.emplace_back(folder, Record::Access::kRead);

  Record record(options.out);
  const std::vector<Finding> before = record.findings();
  TargetsOnDemand targets(options);
  std::string problem;
  const auto note_gap = [&problem](const Record& folder) {
    if (const std::string gap = gap_in(folder); problem.empty() && !gap.empty())
      problem = folder.folder().string() + ": " + gap;
  };
  for (const Record& source : sources) {
    if (stop_requested()) throw Interrupted{};
    if (std::filesystem::equivalent(source.folder(), record.folder())) continue;
    merge_into(record, source, std::ref(targets));
    note_gap(source);
  }
  note_gap(record);
  if (!options.known.empty()) apply_known(record, known);
  accept_old_regressions(record, before, known);

  Progress sum = sum_of_runs(record, 0, known);
  const std::vector<RunRecord>& runs = record.runs();
  const int64_t unfinished =
      std::ranges::count_if(runs, [](const RunRecord& run) { return run.status != "finished"; });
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
  write_report(record);
  throw UserError(problem);
}

}  // namespace

int merge_command(const Options& given) {
  Options options = given;
  const Progress sum = merge_folders(options);
  return conclude("merge", options, sum, case_counts(sum));
}

}  // namespace tensorsift
