#include "cli/conclusion.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "cli/output.h"
#include "triage/report/report.h"

namespace tensorsift {
namespace {

void tell_ci(const Options& options, const Conclusion& conclusion) {
  write_junit(options.junit, conclusion);
  write_summary(options.summary, conclusion);
}

}  // namespace

CampaignSettings campaign_settings(const Options& options) {
  CampaignSettings settings = options.campaign;
  settings.target = options.target;
  settings.out = options.out;
  settings.known = read_known_findings(options.known);
  settings.shard = parse_shard(options.shard);
  return settings;
}

Path publish_report(const Options& options, const Progress& result) {
  Path report = write_report(CampaignStore(options.out, CampaignStore::Access::kRead));
  if (options.json) {
    Json json = summary_json(result, options.campaign.seed);
    json["report"] = report.filename();
    print_json(json);
  }
  return report;
}

int conclude(const std::string& command, const Options& options, const Progress& result,
             const std::string& counts) {
  const std::string problem = unexamined_hits(result.findings, result.waiting_hits);
  const Conclusion conclusion{
      .command = command,
      .target = options.target.name,
      .folder = options.out,
      .exit_status = problem.empty() ? exit_status_of(result.findings) : kCannotRun,
      .problem = problem,
      .findings = result.findings,
      .seconds = result.seconds,
      .notes = campaign_notes(result, options, counts),
      .extra = result.extra};
  const Path report = publish_report(options, result);
  if (!options.json) {
    print_findings(result.findings, options.out);
    absl::PrintF("\n%s\nReport: %s\n%s\n", absl::StrJoin(conclusion.notes, "\n"), report.string(),
                 problem.empty() ? verdict_line(result.findings) : "No verdict.");
  }
  if (!problem.empty()) absl::FPrintF(stderr, "tensorsift: %s\n", problem);
  tell_ci(options, conclusion);
  return conclusion.exit_status;
}

void report_failure(const std::string& command, const Options& options,
                    const std::string& problem) try {
  tell_ci(options, {.command = command,
                    .target = options.target.name,
                    .folder = options.out,
                    .exit_status = kCannotRun,
                    .problem = problem});
} catch (const std::exception& error) {
  if (error.what() != problem) absl::FPrintF(stderr, "tensorsift: %s\n", error.what());
}

}  // namespace tensorsift
