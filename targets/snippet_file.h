// Files that people hand in: snippet files and stored cases, and how each is judged.
#pragma once

#include "targets/trial.h"

namespace tensorsift {

// What a file says about where it runs.
struct FileHeader {
  std::string target;  // Empty if it names none.
  AdapterOptions options;
};

FileHeader read_header(const Path& path);

struct LoadedFile {
  Source source;
  std::optional<Case> lifted;  // If `f` fits the case language.
  bool has_expected = false;
};

// Throws UserError, with the cause, if the file is neither a snippet nor a stored case.
LoadedFile load_file(Target& target, const Path& path);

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
  bool by_reference = false;       // Rather than by comparison with eager or `expected()`.
  std::string why;                 // With kUnjudged.
};

FileJudgement judge_file(Target& target, const LoadedFile& file);
// Judges one stage of a snippet outside the case language.
FileJudgement compare_with_eager(Target& target, const Stage& stage, const Source& source);

}  // namespace tensorsift
