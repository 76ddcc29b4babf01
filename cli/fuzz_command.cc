// `fuzz`, `accept` and `generate`.
#include <absl/strings/str_format.h>
#include <unistd.h>

#include "cli/commands.h"
#include "fuzz/generator.h"
#include "reference/errors.h"
#include "triage/known_findings.h"
#include "triage/reproducer.h"

namespace tensorsift {
namespace {

// In a log, a progress line now and then shows that the campaign is alive.
constexpr double kSecondsBetweenLogLines = 30;
constexpr const char* kClearLine = "\r\x1b[K";

double percent(int64_t part, int64_t whole) { return whole == 0 ? 0 : 100.0 * part / whole; }

std::string counted(int64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

// Writes to standard error: one line that is redrawn on a terminal, and plain lines elsewhere.
class ProgressLine {
 public:
  ~ProgressLine() { clear(); }

  void show(const Progress& progress) {
    if (!is_terminal_ && progress.seconds < next_log_line_) return;
    next_log_line_ = progress.seconds + kSecondsBetweenLogLines;
    clear();
    absl::FPrintF(stderr, "%4.0f s  %s  %d cases, %d compiled, %s, %d to triage%s",
                  progress.seconds, progress.is_searching ? "searching" : "triaging ",
                  progress.tally.cases, progress.tally.compiled,
                  counted(causes_of(progress.findings).size(), "finding"), progress.waiting_hits,
                  is_terminal_ ? "" : "\n");
  }

  void announce(const Finding& finding) const {
    clear();
    absl::FPrintF(stderr, "%s %s  %s: %s\n", finding.same_as.empty() ? finding.state : "also",
                  finding.id, finding.stage, finding.title);
  }

 private:
  void clear() const {
    if (is_terminal_) std::fputs(kClearLine, stderr);
  }

  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  double next_log_line_ = kSecondsBetweenLogLines;
};

Json finding_json(const Finding& finding) {
  return {{"id", finding.id},
          {"title", finding.title},
          {"kind", finding.kind},
          {"stage", finding.stage},
          {"state", finding.state},
          {"statements", finding.statements},
          {"hits", finding.hits},
          {"first_seen_seconds", finding.first_seen_seconds},
          {"reproducer", finding.reproducer()},
          {"signature", finding.signature},
          {"pass", finding.pass.empty() ? Json() : Json(finding.pass)}};
}

Json summary_json(const Progress& result, uint64_t seed) {
  Json findings = Json::array();
  for (const Cause& cause : causes_of(result.findings)) {
    Json entry = finding_json(cause.finding);
    entry["variants"] = Json::array();
    for (const Finding& variant : cause.variants)
      entry["variants"].push_back(finding_json(variant));
    findings.push_back(entry);
  }
  const Tally& tally = result.tally;
  return {{"version", result.version},
          {"seed", seed},
          {"cases", tally.cases},
          {"valid", tally.valid},
          {"inconclusive", tally.inconclusive},
          {"unsupported", tally.unsupported},
          {"compiled", tally.compiled},
          {"elements", tally.elements},
          {"unconstrained_elements", tally.unconstrained_elements},
          {"unrunnable", tally.unrunnable},
          {"hits", tally.hits},
          {"unconfirmed_hits", result.unconfirmed_hits},
          {"untriaged_hits", result.waiting_hits},
          {"interrupted", result.was_interrupted},
          {"seconds", result.seconds},
          {"cpu_seconds", result.cpu_seconds},
          {"findings", findings}};
}

void print_summary(const Progress& result, const CampaignSettings& settings) {
  const Tally& tally = result.tally;
  const std::vector<Cause> causes = causes_of(result.findings);
  for (const auto& [finding, variants] : causes) {
    absl::PrintF("\n%s %s  %s, %s, %s, %s\n  %s\n  %s\n", finding.state, finding.id, finding.stage,
                 finding.kind, counted(finding.statements, "statement"),
                 counted(finding.hits, "hit"), finding.title,
                 (settings.out / finding.reproducer()).string());
    for (const Finding& variant : variants)
      absl::PrintF("  also %s: %s\n", variant.id, variant.title);
  }
  absl::PrintF("\n%s, seed %d%s\n", result.version, settings.seed,
               result.was_interrupted ? ", interrupted" : "");
  absl::PrintF("%s in %.0f s: %.1f%% valid, %.1f%% inconclusive, %.1f%% unsupported, %d compiled\n",
               counted(tally.cases, "case"), result.seconds, percent(tally.valid, tally.cases),
               percent(tally.inconclusive, tally.cases), percent(tally.unsupported, tally.cases),
               tally.compiled);
  if (result.unconfirmed_hits > 0)
    absl::PrintF("%s did not happen again\n", counted(result.unconfirmed_hits, "hit"));
  if (result.waiting_hits > 0)
    absl::PrintF("%s had no time to be triaged; the same --out goes on with them\n",
                 counted(result.waiting_hits, "hit"));
  if (tally.unrunnable > 0) {
    absl::PrintF("%s could not be run: see %s\n", counted(tally.unrunnable, "case"),
                 (settings.out / kUnrunnableFile).string());
  }
  const int64_t fresh = std::ranges::count_if(causes, &Finding::fails_the_run, &Cause::finding);
  absl::PrintF("%s\n", fresh == 0 ? "Nothing new found." : counted(fresh, "new finding") + ".");
}

}  // namespace

int fuzz_command(const Options& options) {
  CampaignSettings settings = options.campaign;
  settings.target = options.target;
  settings.out = options.out;
  if (!options.known.empty()) settings.known_ids = read_known_findings(options.known);
  Progress result;
  {
    ProgressLine line;
    result = run_campaign(settings, {[&](const Progress& progress) { line.show(progress); },
                                     [&](const Finding& finding) { line.announce(finding); }});
  }
  if (options.json) {
    print_json(summary_json(result, settings.seed));
  } else {
    print_summary(result, settings);
  }
  return std::ranges::any_of(result.findings, &Finding::fails_the_run) ? kNewFinding : kNothingNew;
}

int accept_command(const Options& options) {
  if (!Record::exists_in(options.out))
    throw UserError(options.out.string() + " is not a campaign folder");
  const int added = accept_findings(options.known, Record(options.out).findings());
  if (options.json) {
    print_json({{"accepted", added}});
  } else {
    absl::PrintF("Added %s to %s.\n", counted(added, "finding"), options.known.string());
  }
  return kNothingNew;
}

int generate_command(const Options& options) {
  const Target target(options.target);
  const Profile profile(target.dialect(), features_of(target), options.campaign.aim);
  SeededChoices choices(options.campaign.seed);
  make_folder(options.out);
  Json files = Json::array();
  for (int64_t i = 0; i < options.count; ++i) {
    if (stop_requested()) throw Interrupted{};
    const Case test_case = with_tidy_names(generate(profile, choices));
    const Path path = options.out / absl::StrFormat("case-%05d.py", i);
    write_file(path, "# target: " + options.target.name +
                         (test_case.dynamic ? "\n# options: dynamic\n" : "\n") +
                         print_snippet(test_case, target.dialect()));
    files.push_back(path);
  }
  if (options.json) {
    print_json({{"seed", options.campaign.seed}, {"files", files}});
  } else {
    absl::PrintF("Wrote %s to %s (seed %d).\n", counted(options.count, "snippet file"),
                 options.out.string(), options.campaign.seed);
  }
  return kNothingNew;
}

}  // namespace tensorsift
