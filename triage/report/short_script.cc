#include "triage/report/short_script.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/text.h"
#include "triage/confirm/reproducer.h"

namespace tensorsift {
namespace {

constexpr const char* kScriptName = "bug.py";
// No further proposal is begun after this long.
constexpr double kSecondsForScripts = 30;

bool fails_as(const Divergence& fact, const std::string& text, const ScriptRun& run) {
  if (!run.status || *run.status == 0) return false;
  if (fact.kind == DivergenceKind::kCrash)
    return WIFSIGNALED(*run.status) && describe_status(*run.status) == fact.actual;
  const std::string last_line_failed =
      absl::StrCat(kScriptName, "\", line ", std::ranges::count(text, '\n'), ", in <module>");
  if (!absl::StrContains(run.output, last_line_failed)) return false;
  if (fact.kind == DivergenceKind::kRaises && !fact.details.contains("error_type")) {
    // Numbers, and the names of files and modules, vary from one run to the next.
    const std::string message = first_line(fact.error.message);
    return absl::StrContains(run.output, fact.error.type) &&
           absl::StrContains(run.output,
                             message.substr(0, message.find_first_of("0123456789/'<_")));
  }
  const size_t assertion = run.output.rfind("\nAssertionError");
  // Two objects that show their addresses differ with or without a bug.
  return assertion != std::string::npos &&
         run.output.find(" at 0x", assertion) == std::string::npos;
}

}  // namespace

std::optional<ShortScript> short_script(Target& target, const Finding& finding,
                                        const Reduced& reduced) try {
  if (finding.is_intermittent()) return std::nullopt;
  Json request = about_failure(target, reduced.source, reduced.failure);
  request["op"] = "short_scripts";
  request["fact"]["is_within_tolerance"] =
      finding.conditions && finding.conditions->contains(kWithinTolerance);
  const Json proposals = target.request(request).at("scripts");

  const Path folder = target.settings().scratch / absl::StrCat("script-", getpid());
  make_folder(folder);
  const auto run = [&](const std::string& text) {
    write_file(folder / kScriptName, text);
    return run_script(target, folder / kScriptName, reduced.failure);
  };
  const Deadline deadline = after_seconds(kSecondsForScripts);
  for (const Json& proposal : proposals) {
    if (Clock::now() > deadline) break;
    if (proposal.contains("control") && run(proposal["control"]).status != 0) continue;
    const std::string text = proposal.at("text");
    ScriptRun failing = run(text);
    if (fails_as(reduced.failure.divergence, text, failing))
      return ShortScript{proposal.at("shown"), std::move(failing.output)};
  }
  return std::nullopt;
} catch (const std::runtime_error&) {
  // The issue then has the reproducer.
  return std::nullopt;
}

}  // namespace tensorsift
