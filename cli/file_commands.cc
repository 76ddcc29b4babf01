// `replay` and `minimize`.
#include <absl/strings/str_format.h>

#include "base/text.h"
#include "base/user_error.h"
#include "cli/output.h"
#include "triage/confirm/reproducer.h"
#include "triage/minimize/reduce.h"

namespace tensorsift {
namespace {

// The command line overrides what the file says.
TargetSettings settings_for(const Path& file, const Options& options) {
  TargetSettings settings = options.target;
  FileHeader header = read_header(file);
  if (!options.target_was_given && !header.target.empty()) settings.name = header.target;
  settings.options.merge(header.options);
  return settings;
}

std::string with_name(const Path& file, const std::string& message) {
  return message.starts_with(file.string()) ? message : file.string() + ": " + message;
}

// Importing a framework takes seconds, so files that ask for the same target share a worker.
class Targets {
 public:
  Target& for_file(const Path& file, const Options& options) {
    const TargetSettings settings = settings_for(file, options);
    if (!current_ || current_->settings().options != settings.options ||
        !current_->select(settings.name)) {
      current_.emplace(settings);
    }
    return *current_;
  }

 private:
  std::optional<Target> current_;
};

Json replay_file(const Path& file, const Options& options, Targets& targets) {
  Json line = {{"file", file}, {"kind", nullptr}, {"stage", nullptr}};
  try {
    Target& target = targets.for_file(file, options);
    const FileJudgement judged = judge_file(target, load_file(target, file));
    line.update(
        {{"verdict", judged.verdict}, {"judge", judged.by_reference ? "reference" : "comparison"}});
    if (!judged.why.empty()) line["why"] = judged.why;
    if (judged.failure) {
      const Divergence& divergence = judged.failure->divergence;
      line.update({{"kind", divergence.kind},
                   {"stage", target.full_name(judged.failure->stage)},
                   {"call", divergence.call},
                   {"expected", divergence.expected},
                   {"actual", divergence.actual}});
    }
  } catch (const std::exception& error) {
    line.update({{"verdict", Verdict::kError}, {"error", error.what()}});
  }
  return line;
}

void print_line(const Json& line) {
  const auto text = [&line](const char* key) { return line.at(key).get<std::string>(); };
  absl::PrintF("%s: %s", text("file"), text("verdict"));
  if (line.contains("error")) absl::PrintF(": %s", text("error"));
  if (line.contains("why")) absl::PrintF(": %s", text("why"));
  if (line.contains("actual")) {
    absl::PrintF(" at %s (%s): expected %s, got %s", text("stage"), text("kind"),
                 first_line(text("expected")), first_line(text("actual")));
  }
  absl::PrintF("\n");
  std::fflush(stdout);
}

}  // namespace

int replay_command(const Options& options) {
  Targets targets;
  std::set<Verdict> verdicts;
  for (const Path& file : options.files) {
    const Json line = replay_file(file, options, targets);
    verdicts.insert(line["verdict"].get<Verdict>());
    (options.json ? print_json : print_line)(line);
  }
  if (verdicts.contains(Verdict::kError)) return kCannotRun;
  if (verdicts.contains(Verdict::kDiverge)) return kNewFinding;
  if (verdicts.contains(Verdict::kUnjudged)) return kCannotRun;
  return verdicts == std::set{Verdict::kUnsupported} ? kCannotRun : kNothingNew;
}

int minimize_command(const Options& options) {
  const Path& file = options.files[0];
  Target target(settings_for(file, options));
  std::optional<Reduced> reduced;
  try {
    reduced = reduce_file(target, load_file(target, file), options.minimize_seconds);
  } catch (const WorkerLost& loss) {
    throw UserError(file.string() + ": reducing it ends its worker" + loss.explanation());
  } catch (const UserError& error) {
    throw UserError(with_name(file, error.what()));
  }
  if (!reduced)
    throw UserError(file.string() + " does not diverge on " + target.settings().name +
                    ", so there is nothing to minimize");
  write_file(options.out,
             reproducer_text(target, reduced->source, reduced->failure, reduced->title));
  const bool confirmed = reproduces(target, options.out, reduced->failure);
  const std::string stage = target.full_name(reduced->failure.stage);
  if (options.json) {
    print_json({{"reproducer", options.out},
                {"title", reduced->title},
                {"kind", reduced->failure.divergence.kind},
                {"stage", stage},
                {"statements", reduced->statements},
                {"confirmed", confirmed}});
  } else {
    absl::PrintF("%s: %s\nWrote %s%s\n", stage, reduced->title, options.out.string(),
                 confirmed ? "" : ", but it did not fail in a fresh process: the bug is flaky");
  }
  return kNothingNew;
}

}  // namespace tensorsift
