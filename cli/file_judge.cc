#include "cli/file_judge.h"

#include <re2/re2.h>

#include <algorithm>

namespace tensorsift {
namespace {

constexpr std::array kFromBest = {Verdict::kAgree, Verdict::kUnsupported, Verdict::kSuspect,
                                  Verdict::kUnjudged, Verdict::kDiverge};

bool is_worse(Verdict a, Verdict b) {
  return std::ranges::find(kFromBest, a) > std::ranges::find(kFromBest, b);
}

bool may_configure(const Source& source) {
  static const RE2 setting(R"(config\b|\.set_|environ|use_deterministic|backends\.|enable_)");
  return RE2::PartialMatch(source.text, setting);
}

}  // namespace

Target& FileJudge::use(const FileHeader& header, const LoadedFile& snippet) {
  TargetSettings settings = with_header(settings_, target_was_given_, header);
  if (!target_was_given_ && header.target.empty() && !snippet.stage.empty())
    settings.name += ":" + snippet.stage;
  settings.options.insert(snippet.options.begin(), snippet.options.end());
  if (!target_ || target_->settings().options != settings.options ||
      target_->settings().import_folders != settings.import_folders ||
      !target_->select(settings.name))
    target_.emplace(settings);
  return *target_;
}

JudgedFile FileJudge::judge(const Path& file) {
  // What one file has set must not hold for the next.
  if (std::exchange(is_configured_, false) && target_) target_->restart();
  const FileHeader header = read_header(file);
  std::optional<JudgedFile> worst;
  for (LoadedFile& snippet : load_file(use(header, {}), file)) {
    is_configured_ |= may_configure(snippet.source);
    FileJudgement judgement = judge_file(use(header, snippet), snippet);
    if (!worst || is_worse(judgement.verdict, worst->judgement.verdict))
      worst = {std::move(snippet), std::move(judgement)};
    if (worst->judgement.verdict == Verdict::kDiverge) break;
  }
  use(header, worst.value().snippet);
  return *std::move(worst);
}

}  // namespace tensorsift
