// `replay` and `minimize`.
#include <absl/strings/str_format.h>

#include "base/text.h"
#include "base/user_error.h"
#include "cli/file_judge.h"
#include "cli/output.h"
#include "reference/judge/places.h"
#include "triage/baseline_target.h"
#include "triage/confirm/reproducer.h"
#include "triage/minimize/reduce_file.h"
#include "triage/report/explanation.h"

namespace tensorsift {
namespace {

Json replay_file(const Path& file, FileJudge& judge, bool explains) {
  Json line = {{"kind", nullptr}, {"stage", nullptr}};
  try {
    const auto [snippet, judged] = judge.judge(file);
    Target& target = judge.target();
    line.update({{"verdict", judged.verdict},
                 {"judge", judged.by_reference ? "reference" : "comparison"},
                 {"version", target.version()}});
    if (!judged.why.empty()) line["why"] = judged.why;
    if (judged.failure) {
      const Divergence& divergence = judged.failure->divergence;
      const Json& fact = divergence.details;
      line.update(
          {{"kind", divergence.kind},
           {"stage", target.full_name(judged.failure->stage)},
           {"call", divergence.call},
           {"place", place_text(fact.value("path", Json::array()), {}) +
                         index_text(fact.value("index", Shape{}), fact.value("part", Json()))},
           {"expected", divergence.expected},
           {"actual", divergence.actual},
           {"upstream", target.stage(judged.failure->stage).is_upstream}});
    }
    if (explains) line["explanation"] = explanation_of(target, snippet, judged);
  } catch (const std::exception& error) {
    line.update({{"verdict", Verdict::kError}, {"error", error.what()}});
  }
  return line;
}

std::string verdict_text(const Json& line) {
  const auto text = [&line](const char* key) { return line.value(key, ""); };
  std::string said = text("verdict");
  if (line.contains("actual")) {
    absl::StrAppendFormat(&said, " at %s (%s): expected %s, got %s", text("stage"), text("kind"),
                          first_line(text("expected")), first_line(text("actual")));
  }
  if (!text("place").empty() && text("place") != "result") said += " in " + text("place");
  if (line.value("upstream", false)) said += "; that is upstream of the backend";
  if (line.contains("error")) said += ": " + text("error");
  if (line.contains("why")) said += (line.contains("actual") ? ", but " : ": ") + text("why");
  return said;
}

void print_line(const Json& line) {
  absl::PrintF("%s: %s\n%s", line.value("file", ""), verdict_text(line),
               explanation_text(line.value("explanation", Json())));
  if (const Json baseline = line.value("baseline", Json()); !baseline.is_null()) {
    const std::string version = baseline.value("version", "the baseline");
    absl::PrintF("  on %s: %s\n", version.substr(0, version.find(" (")), verdict_text(baseline));
  }
  std::fflush(stdout);
}

struct Proof {
  const Reduced* reduced = nullptr;
  std::string text;
  bool is_confirmed = false;
};

// The smallest form whose reproducer fails in a fresh process, and passes on the parent stage.
// Failing that, the smallest whose reproducer passes on both.
Proof proof_among(Target& target, std::span<const Reduced> forms) {
  const Path file = target.settings().scratch / "reproducer.py";
  Proof unconfirmed;
  std::string problem = "no reproducer of it passes on the stage before, so none is written";
  for (const Reduced& form : forms) {
    const std::string text = reproducer_text(target, form.source, form.failure, form.title);
    write_file(file, text);
    try {
      if (!reproduces(target, file, form.failure)) {
        if (unconfirmed.reduced == nullptr) unconfirmed = {&form, text};
        continue;
      }
    } catch (const UserError& error) {
      problem = error.what();
      continue;
    }
    const Failure on_parent{target.stage(form.failure.stage).parent, form.failure.divergence};
    if (on_parent.stage.empty()) return {&form, text, true};
    const std::string control = reproducer_text(target, form.source, on_parent, form.title);
    write_file(file, control);
    // An adapter may spell all its stages alike.
    const auto code = [](const std::string& whole) { return whole.substr(whole.find('\n')); };
    if (code(control) == code(text) || passes(target, file, on_parent)) return {&form, text, true};
  }
  if (unconfirmed.reduced == nullptr) throw UserError(problem);
  return unconfirmed;
}

}  // namespace

int replay_command(const Options& options) {
  FileJudge judge(options.target, options.target_was_given);
  std::optional<FileJudge> baseline;
  if (!options.campaign.baseline_python.empty())
    baseline.emplace(baseline_settings(options.target, options.campaign.baseline_python),
                     options.target_was_given);
  std::set<Verdict> verdicts;
  for (const Path& file : options.files) {
    Json line = replay_file(file, judge, options.explains);
    line["file"] = file;
    verdicts.insert(line.value("upstream", false) ? Verdict::kSkipped
                                                  : line["verdict"].get<Verdict>());
    if (baseline) line["baseline"] = replay_file(file, *baseline, false);
    if (baseline && line["baseline"].contains("error")) verdicts.insert(Verdict::kUnjudged);
    (options.json ? print_json : print_line)(line);
  }
  if (verdicts.contains(Verdict::kError)) return kCannotRun;
  if (verdicts.contains(Verdict::kDiverge)) return kNewFinding;
  if (verdicts.contains(Verdict::kUnjudged)) return kCannotRun;
  return verdicts == std::set{Verdict::kUnsupported} ? kCannotRun : kNothingNew;
}

int minimize_command(const Options& options) try {
  const Path& file = options.files[0];
  const Deadline deadline = after_seconds(options.minimize_seconds);
  FileJudge judge(options.target, options.target_was_given);
  const auto [snippet, judged] = judge.judge(file);
  Target& target = judge.target();
  if (judged.verdict != Verdict::kDiverge)
    throw UserError(file.string() + " does not diverge on " + target.settings().name +
                    ", so there is nothing to minimize");
  const std::vector<Reduced> forms = reduce_file(target, snippet, *judged.failure, deadline);
  const auto [reduced, text, is_confirmed] = proof_among(target, forms);
  write_file(options.out, text);
  const std::string stage = target.full_name(reduced->failure.stage);
  if (options.json) {
    print_json({{"reproducer", options.out},
                {"title", reduced->title},
                {"kind", reduced->failure.divergence.kind},
                {"stage", stage},
                {"statements", reduced->statements},
                {"confirmed", is_confirmed}});
  } else {
    absl::PrintF("%s: %s\nWrote %s%s\n", stage, reduced->title, options.out.string(),
                 is_confirmed ? "" : ", but it did not fail in a fresh process: the bug is flaky");
  }
  return kNothingNew;
} catch (const WorkerLost& loss) {
  throw UserError(options.files[0].string() + ": reducing it ends its worker" + loss.explanation());
} catch (const UserError& error) {
  throw UserError(with_name(options.files[0], error.what()));
}

}  // namespace tensorsift
