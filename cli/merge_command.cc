// `merge`.
#include <list>

#include "cli/combining.h"
#include "cli/conclusion.h"
#include "cli/output.h"
#include "reference/errors.h"
#include "triage/merge.h"
#include "triage/report/report.h"

namespace tensorsift {
namespace {

// Also sets the target and the seed of `options` to those of the latest run.
Progress merge_folders(Options& options) {
  const KnownFindings known = read_known_findings(options.known);
  // All are opened first, so that a mistyped name leaves `--out` as it was.
  std::list<Record> sources;
  for (const Path& folder : options.files) sources.emplace_back(folder, Record::Access::kRead);

  Record record(options.out);
  TargetsOnDemand targets(options);
  for (const Record& source : sources) {
    if (stop_requested()) throw Interrupted{};
    if (!std::filesystem::equivalent(source.folder(), record.folder()))
      merge_into(record, source, std::ref(targets));
  }
  if (!options.known.empty()) apply_known(record, known);

  Progress sum = sum_of_runs(record, 0, known);
  const std::vector<RunRecord>& runs = record.runs();
  const int64_t unfinished =
      std::ranges::count_if(runs, [](const RunRecord& run) { return run.status != "finished"; });
  sum.notes.push_back(
      "Merged " + counted(sources.size(), "folder") + "; the result has " +
      counted(runs.size(), "run") +
      (unfinished > 0 ? ", of which " + std::to_string(unfinished) + " did not finish" : ""));
  std::ranges::copy(targets.notes(), std::back_inserter(sum.notes));
  // A folder from before format 3 does not say what it judged.
  options.campaign.seed = 0;
  if (runs.empty()) return sum;
  const RunRecord& latest = *std::ranges::max_element(runs, {}, &RunRecord::started);
  options.target.name = latest.target;
  options.campaign.seed = latest.seed;
  if (exit_status_of(sum.findings) == kNothingNew && sum.tally.cases == sum.tally.unsupported) {
    write_report(record);
    throw UserError("no case was judged in any of these folders");
  }
  return sum;
}

}  // namespace

int merge_command(const Options& given) {
  Options options = given;
  Progress sum;
  try {
    sum = merge_folders(options);
  } catch (const std::exception& error) {
    report_failure("merge", options, error.what());
    throw;
  }
  return conclude("merge", options, sum);
}

}  // namespace tensorsift
