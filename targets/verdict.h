// What a file comes to on a target, by whichever oracle can judge it.
#pragma once

#include "targets/snippet_file.h"
#include "targets/trial.h"

namespace tensorsift {

// The last two are for what could not be run, and what was not.
enum class Verdict : uint8_t {
  kAgree,
  kDiverge,
  kSuspect,
  kUnsupported,
  kUnjudged,
  kError,
  kSkipped
};

constexpr auto enum_names(Verdict) {
  return std::array{"agree", "diverge", "suspect", "unsupported", "unjudged", "error", "skipped"};
}

struct FileJudgement {
  Verdict verdict = Verdict::kAgree;
  std::optional<Failure> failure;  // With kDiverge and kSuspect.
  bool by_reference = false;       // Rather than by the measured oracle.
  std::string why;                 // With kSuspect, kUnsupported and kUnjudged.
};

FileJudgement judge_file(Target& target, const LoadedFile& file);
// By the measured oracle, on eager and this one stage.
FileJudgement judge_snippet(Target& target, const Stage& stage, const Source& source);

}  // namespace tensorsift
