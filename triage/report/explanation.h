// The evidence behind a verdict, for `replay --explain`.
#pragma once

#include "targets/verdict.h"

namespace tensorsift {

// triage/store/README.md describes it. Null unless a compiled stage's numbers are in question.
Json explanation_of(Target& target, const LoadedFile& file, const FileJudgement& judged);
// Indented lines.
std::string explanation_text(const Json& explanation);

}  // namespace tensorsift
