// Finds the target that a file asks for, and judges the file on it.
#pragma once

#include "cli/commands.h"
#include "targets/verdict.h"

namespace tensorsift {

struct JudgedFile {
  LoadedFile snippet;  // Of a script's, the one with the worst verdict.
  FileJudgement judgement;
};

// Importing a framework takes seconds, so files that ask for the same target share a worker.
class FileJudge {
 public:
  // `settings` come from the command line, and override what a file says.
  FileJudge(TargetSettings settings, bool target_was_given)
      : settings_(std::move(settings)), target_was_given_(target_was_given) {}

  JudgedFile judge(const Path& file);
  // That of the last judgement.
  Target& target() { return *target_; }

 private:
  Target& use(const FileHeader& header, const LoadedFile& snippet);

  TargetSettings settings_;
  bool target_was_given_;
  std::optional<Target> target_;
  bool is_configured_ = false;
};

}  // namespace tensorsift
