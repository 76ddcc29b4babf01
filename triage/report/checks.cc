#include "triage/report/checks.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/user_error.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

using Status = GateCheck::Status;

constexpr size_t kLongestReproducer = 20000;

GateCheck property_check(const Json& property, const Conclusion& conclusion) {
  const PropertyStatus status = property.value("status", PropertyStatus::kUnchecked);
  const std::string note = property.value("note", "");
  const auto ids = property.value("findings", std::vector<std::string>{});
  GateCheck check{.group = "properties",
                  .name = property.value("name", ""),
                  .status = status == PropertyStatus::kPassed ? Status::kPassed : Status::kSkipped,
                  .message = name_of(status),
                  .is_property = true};
  if (status == PropertyStatus::kFailed) {
    const bool is_new = std::ranges::any_of(conclusion.findings, [&ids](const Finding& finding) {
      return finding.fails_the_run() && std::ranges::count(ids, finding.id) > 0;
    });
    if (conclusion.exit_status == 1 && (is_new || ids.empty())) {
      check.status = Status::kFailed;
    } else if (!is_new) {
      check.message += ", but nothing is new";
    }
  }
  absl::StrAppend(&check.message, "; cases: ", property.value("cases", int64_t{0}));
  if (!ids.empty()) check.message += "; findings: " + absl::StrJoin(ids, ", ");
  if (!note.empty()) check.message += "; " + note;
  return check;
}

GateCheck finding_check(const Cause& cause, int exit_status) {
  const Finding& finding = cause.finding;
  std::string state = name_of(finding.state);
  if (finding.is_intermittent())
    absl::StrAppend(&state, " (", finding.failures, " of ", finding.attempts, " runs)");
  if (finding.is_upstream) state += " upstream";
  return {.group = Path(finding.stage).filename(),
          .name = finding.id,
          .status = finding.fails_the_run() && exit_status == 1 ? Status::kFailed
                    : finding.state == FindingState::kFixed     ? Status::kPassed
                                                                : Status::kSkipped,
          .message = state + ", " + name_of(finding.severity()) + ": " + finding.title,
          .cause = cause};
}

}  // namespace

std::vector<GateCheck> checks_of(const Conclusion& conclusion) {
  std::vector<GateCheck> checks = {{.group = "run", .name = conclusion.command}};
  if (conclusion.extra.contains("properties")) {
    for (const Json& property : conclusion.extra["properties"])
      checks.push_back(property_check(property, conclusion));
  }
  for (const Cause& cause : causes_by_severity(conclusion.findings))
    checks.push_back(finding_check(cause, conclusion.exit_status));

  const bool is_explained = std::ranges::count(checks, Status::kFailed, &GateCheck::status) > 0;
  if (conclusion.exit_status != 0 && !is_explained) {
    checks[0].status = conclusion.exit_status == 1 ? Status::kFailed : Status::kError;
    checks[0].message = conclusion.problem.empty()
                            ? "exit status " + std::to_string(conclusion.exit_status)
                            : conclusion.problem;
  }
  return checks;
}

std::string reproducer_of(const Conclusion& conclusion, const Finding& finding) try {
  return clipped(read_file(conclusion.folder / finding.reproducer()), kLongestReproducer);
} catch (const UserError& error) {
  return std::string("# ") + error.what();
}

}  // namespace tensorsift
