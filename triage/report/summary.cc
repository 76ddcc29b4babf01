// The Markdown job summary.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "base/user_error.h"
#include "triage/report/checks.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

using Status = GateCheck::Status;

// GitHub drops a summary above 1 MiB.
constexpr size_t kMostRows = 100;
constexpr size_t kMostReproducers = 10;
constexpr size_t kLongestLine = 1000;

std::string words(std::string_view text) { return markdown_words(clipped(text, kLongestLine)); }
std::string code(std::string_view text) { return markdown_code(clipped(text, kLongestLine), true); }

std::string heading(const Conclusion& conclusion, std::span<const GateCheck> findings) {
  const auto fresh = std::ranges::count(findings, Status::kFailed, &GateCheck::status);
  const std::string verdict = conclusion.exit_status == 0   ? "nothing new"
                              : conclusion.exit_status != 1 ? "could not run"
                              : fresh == 0
                                  ? "failed"
                                  : absl::StrCat(fresh, " new finding", fresh == 1 ? "" : "s");
  return "## tensorsift " + conclusion.command +
         (conclusion.target.empty() ? "" : " " + markdown_code(conclusion.target)) + ": " +
         verdict + "\n\n";
}

std::string properties_text(std::span<const GateCheck> checks) {
  std::string rows;
  for (const GateCheck& check : checks) {
    if (!check.is_property) continue;
    const char* weight = check.status == Status::kFailed ? "**" : "";
    absl::StrAppend(&rows, "| ", weight, code(check.name), weight, " | ", words(check.message),
                    " |\n");
  }
  return rows.empty() ? "" : "| property | result |\n| --- | --- |\n" + rows + "\n";
}

std::string findings_text(std::span<const GateCheck> checks) {
  if (checks.empty()) return "";
  std::string text =
      "| severity | state | id | stage | kind | finding | variants |\n| --- | --- | --- | --- | "
      "--- | --- | --- |\n";
  for (const GateCheck& check : checks.first(std::min(checks.size(), kMostRows))) {
    const auto& [finding, variants] = *check.cause;
    const char* weight = check.status == Status::kFailed ? "**" : "";
    absl::StrAppend(&text, "| ", name_of(finding.severity()), " | ", weight, name_of(finding.state),
                    finding.is_upstream ? " upstream" : "", weight, " | ", code(finding.id), " | ",
                    code(check.group), " | ", name_of(finding.kind), " | ", code(finding.title),
                    " | ", variants.size(), " |\n");
  }
  if (checks.size() > kMostRows)
    absl::StrAppend(&text, "\nThe report lists ", checks.size() - kMostRows, " more.\n");
  return text + "\n";
}

std::string reproducers_text(std::span<const GateCheck> checks, const Conclusion& conclusion) {
  std::string text;
  for (const GateCheck& check : checks.first(std::min(checks.size(), kMostReproducers))) {
    if (check.status != Status::kFailed) break;
    const Finding& finding = check.cause->finding;
    // Markdown is not read inside the tag, so only what needs no escape stands there.
    std::string id = finding.id;
    std::erase_if(
        id, [](char character) { return !absl::ascii_isalnum(character) && character != '-'; });
    absl::StrAppend(&text, "<details><summary>Reproducer of ", id, "</summary>\n\n",
                    markdown_block(reproducer_of(conclusion, finding), "python"),
                    "\n</details>\n\n");
  }
  return text;
}

std::string summary_text(const Conclusion& conclusion) {
  const std::vector<GateCheck> checks = checks_of(conclusion);
  std::vector<GateCheck> findings;
  for (const bool has_failed : {true, false}) {
    std::ranges::copy_if(checks, std::back_inserter(findings), [=](const GateCheck& check) {
      return check.cause && (check.status == Status::kFailed) == has_failed;
    });
  }
  std::string text = heading(conclusion, findings);
  if (!conclusion.problem.empty()) text += markdown_block(conclusion.problem, "text") + "\n";
  for (const std::string& note : conclusion.notes) text += "- " + words(note) + "\n";
  if (!conclusion.notes.empty()) text += "\n";
  return text + properties_text(checks) + findings_text(findings) +
         reproducers_text(findings, conclusion);
}

}  // namespace

void write_summary(const Path& file, const Conclusion& conclusion) {
  if (file.empty()) return;
  if (file.has_parent_path()) make_folder(file.parent_path());
  // What is there may not end its line.
  const std::string text = "\n" + summary_text(conclusion);
  if (!(std::ofstream(file, std::ios::binary | std::ios::app) << text << std::flush))
    throw UserError("cannot write " + file.string() + ": " + std::strerror(errno));
}

}  // namespace tensorsift
