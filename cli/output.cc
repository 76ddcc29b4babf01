#include "cli/output.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <unistd.h>

#include "triage/report/report.h"
#include "triage/report/text.h"
#include "triage/triage.h"

namespace tensorsift {
namespace {

// In a log, a progress line now and then shows that the campaign is alive.
constexpr double kSecondsBetweenLogLines = 30;
constexpr const char* kClearLine = "\r\x1b[K";

std::string state_of(const Finding& finding) {
  std::string state =
      finding.is_upstream && finding.still_fails() ? "upstream" : name_of(finding.state);
  if (!finding.is_intermittent()) return state;
  return absl::StrFormat("%s (%d of %d)", state, finding.failures, finding.attempts);
}

}  // namespace

std::string counted(int64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

void print_json(const Json& json) {
  std::puts(json.dump(-1, ' ', false, Json::error_handler_t::replace).c_str());
  std::fflush(stdout);
}

ProgressLine::ProgressLine()
    : is_terminal_(isatty(STDERR_FILENO) != 0), next_log_line_(kSecondsBetweenLogLines) {}

void ProgressLine::show(double seconds, const std::string& text) {
  if (!is_terminal_ && seconds < next_log_line_) return;
  next_log_line_ = seconds + kSecondsBetweenLogLines;
  clear();
  absl::FPrintF(stderr, "%4.0f s  %s%s", seconds, text, is_terminal_ ? "" : "\n");
}

void ProgressLine::show(const Progress& progress) {
  show(progress.seconds, absl::StrFormat("%s  %d cases, %d compiled, %s, %d to triage",
                                         progress.is_searching ? "searching" : "triaging ",
                                         progress.tally.cases, progress.tally.compiled,
                                         counted(causes_of(progress.findings).size(), "finding"),
                                         progress.waiting_hits));
}

void ProgressLine::announce(const Finding& finding) const {
  clear();
  absl::FPrintF(stderr, "%s %s  %s: %s\n", finding.same_as.empty() ? state_of(finding) : "also",
                finding.id, finding.stage, printable(finding.title));
}

void ProgressLine::clear() const {
  if (is_terminal_) std::fputs(kClearLine, stderr);
}

Json findings_json(std::span<const Finding> findings) {
  Json list = Json::array();
  for (const Cause& cause : causes_of(findings)) {
    Json entry = finding_json(cause.finding);
    entry["variants"] = Json::array();
    for (const Finding& variant : cause.variants)
      entry["variants"].push_back(finding_json(variant));
    list.push_back(entry);
  }
  return list;
}

Json summary_json(const Progress& result, uint64_t seed) {
  Json json = {{"version", result.version},
               {"seed", seed},
               {"unconfirmed_hits", result.unconfirmed_hits},
               {"untriaged_hits", result.waiting_hits},
               {"interrupted", result.was_interrupted},
               {"seconds", result.seconds},
               {"cpu_seconds", result.cpu_seconds},
               {"findings", findings_json(result.findings)},
               {"known", Json::array()}};
  for (const auto& [name, count] : kTallyFields) json[name] = result.tally.*count;
  for (const KnownVerdict& entry : result.known) {
    json["known"].push_back(
        {{"id", entry.id}, {"title", entry.title}, {"status", entry.status}, {"why", entry.why}});
  }
  json.update(result.extra);
  return json;
}

void print_findings(std::span<const Finding> findings, const Path& folder) {
  const auto is_known = [](const Finding& one) { return one.state == FindingState::kKnown; };
  if (const int64_t known = std::ranges::count_if(findings, is_known))
    absl::PrintF("\nThe report lists %s.\n", counted(known, "known finding"));
  bool is_upstream = false;
  for (const auto& [finding, variants] : causes_by_severity(findings)) {
    if (is_known(finding) && std::ranges::all_of(variants, is_known)) continue;
    if (finding.is_upstream && !std::exchange(is_upstream, true))
      absl::PrintF("\nUpstream of the backend. These do not fail the run:\n");
    absl::PrintF("\n%s %s  %s, %s, %s, %s, %s\n  %s\n", state_of(finding), finding.id,
                 name_of(finding.severity()), finding.stage, name_of(finding.kind),
                 counted(finding.statements, "statement"), counted(finding.hits, "hit"),
                 printable(finding.title));
    if (finding.conditions && !finding.conditions->empty())
      absl::PrintF("  needs %s\n", printable(absl::StrJoin(*finding.conditions, "; ")));
    absl::PrintF("  %s\n", (folder / finding.reproducer()).string());
    for (const Finding& variant : variants)
      absl::PrintF("  also %s: %s\n", variant.id, printable(variant.title));
  }
}

std::vector<std::string> known_notes(std::span<const KnownVerdict> known) {
  std::vector<std::string> notes;
  std::map<std::string, std::vector<std::string>> unchecked;
  for (const KnownVerdict& entry : known) {
    if (entry.status == KnownStatus::kUnchecked) unchecked[entry.why].push_back(entry.id);
    if (entry.status != KnownStatus::kGone) continue;
    notes.push_back("Known finding " + entry.id + " no longer reproduces" +
                    (entry.title.empty() ? "" : ": " + printable(entry.title)));
  }
  for (const auto& [why, ids] : unchecked)
    notes.push_back("Known but not checked (" + why + "): " + absl::StrJoin(ids, ", "));
  return notes;
}

std::string case_counts(const Progress& result) {
  const Tally& tally = result.tally;
  const auto percent = [&tally](int64_t part) {
    return tally.cases == 0 ? 0 : 100.0 * part / tally.cases;
  };
  return absl::StrFormat(
      "%s in %.0f s: %.1f%% valid, %.1f%% inconclusive, %.1f%% unsupported, %d compiled",
      counted(tally.cases, "case"), result.seconds, percent(tally.valid),
      percent(tally.inconclusive), percent(tally.unsupported), tally.compiled);
}

std::vector<std::string> campaign_notes(const Progress& result, const Options& options,
                                        const std::string& counts) {
  const Tally& tally = result.tally;
  std::vector<std::string> notes = {
      absl::StrFormat("%s, seed %d%s", result.version, options.campaign.seed,
                      result.was_interrupted ? ", interrupted" : ""),
      counts};
  if (result.unconfirmed_hits > 0) {
    notes.push_back(counted(result.unconfirmed_hits, "hit") + " did not happen again: see " +
                    (options.out / kUnconfirmedFolder).string());
  }
  if (result.waiting_hits > 0) {
    notes.push_back(counted(result.waiting_hits, "hit") +
                    " had no time to be triaged; the same --out goes on with them");
  }
  if (tally.upstream_hits > 0)
    notes.push_back(counted(tally.upstream_hits, "more hit") + " lay upstream, and got no finding");
  if (tally.unrunnable > 0) {
    notes.push_back(counted(tally.unrunnable, "case") + " could not be run: see " +
                    (options.out / kUnrunnableFile).string());
  }
  std::ranges::copy(result.notes, std::back_inserter(notes));
  if (const int64_t waived = std::ranges::count_if(result.findings, [](const Finding& finding) {
        return finding.is_waived && !finding.is_upstream && finding.still_fails() &&
               finding.state != FindingState::kKnown;
      }))
    notes.push_back(counted(waived, "finding") + " below --min-severity did not fail the run");
  std::ranges::move(known_notes(result.known), std::back_inserter(notes));
  return notes;
}

std::string verdict_line(std::span<const Finding> findings) {
  const int64_t fresh =
      std::ranges::count_if(causes_of(findings), &Finding::fails_the_run, &Cause::finding);
  if (fresh == 0) return "Nothing new found.";
  const int64_t variants = std::ranges::count_if(findings, &Finding::fails_the_run) - fresh;
  return counted(fresh, "new finding") +
         (variants > 0 ? ", and " + counted(variants, "variant") : "") + ".";
}

std::string unexamined_hits(std::span<const Finding> findings, int64_t waiting) {
  if (waiting == 0 || exit_status_of(findings) != kNothingNew) return "";
  return counted(waiting, "hit") + " left unexamined: run `fuzz` again with the same --out";
}

int exit_status_of(std::span<const Finding> findings) {
  return std::ranges::any_of(findings, &Finding::fails_the_run) ? kNewFinding : kNothingNew;
}

}  // namespace tensorsift
