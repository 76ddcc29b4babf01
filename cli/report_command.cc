// `report`.
#include <absl/strings/str_format.h>

#include <algorithm>

#include "cli/combining.h"
#include "cli/output.h"
#include "triage/report/report.h"
#include "triage/store/known_findings.h"

namespace tensorsift {
namespace {

Conclusion conclusion_of(const CampaignStore& store, Severity least) {
  Conclusion conclusion{
      .command = "report", .folder = store.folder(), .findings = store.findings()};
  waive_below(least, conclusion.findings);
  conclusion.exit_status = exit_status_of(conclusion.findings);
  std::vector<RunRecord> runs = store.runs();
  std::ranges::sort(runs, {}, &RunRecord::started);
  Tally tally;
  for (const RunRecord& run : runs) {
    tally += run.tally;
    conclusion.seconds += run.seconds;
    if (run.command == "verify") conclusion.extra = run.extra;
  }
  if (!runs.empty()) {
    conclusion.target = runs.back().target;
    conclusion.notes = {runs.back().version,
                        absl::StrFormat("%s in %s, %d compiled", counted(tally.cases, "case"),
                                        counted(runs.size(), "run"), tally.compiled)};
    std::erase(conclusion.notes, "");
    std::ranges::move(known_notes(runs.back().known), std::back_inserter(conclusion.notes));
  }
  if (conclusion.exit_status == kNothingNew) conclusion.problem = gap_in(store);
  if (!conclusion.problem.empty()) conclusion.exit_status = kCannotRun;
  return conclusion;
}

Conclusion render(const Options& options) {
  CampaignStore store(options.out, CampaignStore::Access::kRead);
  if (!options.known.empty()) apply_known(store, read_known_findings(options.known));
  const Path report = write_report(store);
  Conclusion conclusion = conclusion_of(store, options.campaign.least_severity);
  if (options.json) {
    print_json({{"report", report.filename()}, {"findings", findings_json(store.findings())}});
  } else {
    absl::PrintF("Report: %s\n%s\n", report.string(),
                 conclusion.problem.empty() ? verdict_line(conclusion.findings) : "No verdict.");
  }
  return conclusion;
}

}  // namespace

int report_command(const Options& options) {
  const Conclusion conclusion = render(options);
  // Without these it is asked only to render, and has done so.
  if (options.known.empty() && options.junit.empty() && options.summary.empty()) return kNothingNew;
  write_junit(options.junit, conclusion);
  write_summary(options.summary, conclusion);
  if (!conclusion.problem.empty()) absl::FPrintF(stderr, "tensorsift: %s\n", conclusion.problem);
  return conclusion.exit_status;
}

}  // namespace tensorsift
