// `verify`.
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "base/user_error.h"
#include "cli/conclusion.h"
#include "cli/output.h"
#include "properties/verification.h"
#include "triage/report/report.h"

namespace tensorsift {
namespace {

int list_properties(const Options& options) {
  Json list = Json::array();
  for (const Property& property : all_properties()) {
    list.push_back({{"name", property.name},
                    {"statement", property.statement},
                    {"exhaustive", property.is_exhaustive}});
    if (!options.json) absl::PrintF("%-33s %s\n", property.name, property.statement);
  }
  if (options.json) print_json(list);
  return kNothingNew;
}

void print_table(const Table& table) {
  std::vector<std::vector<std::string>> lines = {table.columns};
  for (const std::vector<Table::Cell>& row : table.rows) {
    std::vector<std::string>& line = lines.emplace_back();
    for (const Table::Cell& cell : row) line.push_back((cell.marked ? "*" : "") + cell.text);
  }
  std::vector<int> widths;
  for (const std::vector<std::string>& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max<int>(widths[i], line[i].size());
  }
  absl::PrintF("%s\n%s A * marks a deviation.\n", table.title, table.note);
  for (const std::vector<std::string>& line : lines) {
    for (size_t i = 0; i < line.size(); ++i)
      absl::PrintF("  %-*s", i + 1 < line.size() ? widths[i] : 0, line[i]);
    absl::PrintF("\n");
  }
  absl::PrintF("\n");
}

void print_properties(std::span<const PropertyResult> results) {
  for (const PropertyResult& result : results) {
    std::vector<std::string> details = {counted(result.cases, "case")};
    if (!result.findings.empty()) details.push_back(absl::StrJoin(result.findings, " "));
    if (!result.note.empty()) details.push_back(result.note);
    absl::PrintF("%-11s %-33s %s\n", name_of(result.status), result.name,
                 absl::StrJoin(details, "; "));
  }
}

std::string tally_line(const Verification& verification) {
  std::vector<std::string> counts;
  for (const char* status : enum_names(PropertyStatus{})) {
    const int64_t count = std::ranges::count(
        verification.properties, enum_named<PropertyStatus>(status), &PropertyResult::status);
    if (count > 0) counts.push_back(absl::StrFormat("%d %s", count, status));
  }
  return absl::StrFormat("Properties: %s, in %.0f s", absl::StrJoin(counts, ", "),
                         verification.progress.seconds);
}

Verification run_verification(const Options& options) {
  const CampaignSettings& flags = options.campaign;
  const VerifySettings settings{
      {options.target, flags.filter, flags.seed, options.is_short, flags.runs, flags.jobs},
      options.out,
      read_known_findings(options.known),
      options.properties};
  ProgressLine line;
  return verify(settings,
                {[&](double seconds, const Property& awaited) { line.show(seconds, awaited.name); },
                 [&](const Finding& finding) { line.announce(finding); }});
}

}  // namespace

int verify_command(const Options& options) {
  if (options.lists) return list_properties(options);
  Verification verification = run_verification(options);
  Progress& progress = verification.progress;
  waive_below(options.campaign.least_severity, progress.findings);
  if (!options.json) {
    // They run to hundreds of lines, so unless they are asked for they are left to the report.
    if (!options.properties.empty()) std::ranges::for_each(verification.tables, print_table);
    print_properties(verification.properties);
  }
  if (progress.tally.valid == 0 && exit_status_of(progress.findings) == kNothingNew) {
    publish_report(options, progress);
    throw UserError(progress.was_interrupted ? "interrupted before any property was checked"
                                             : "each property was vacuous, so nothing was shown");
  }
  return conclude("verify", options, progress, tally_line(verification));
}

}  // namespace tensorsift
