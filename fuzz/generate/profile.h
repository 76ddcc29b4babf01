// What a campaign's cases may contain.
#pragma once

#include "fuzz/generate/steering.h"
#include "reference/dialects/dialect.h"

namespace tensorsift {

enum class CaseKind : uint8_t { kBoth, kSnippets, kPrograms };

struct GeneratorFilter {
  CaseKind kind = CaseKind::kBoth;
  std::vector<std::string> operators;  // Empty for all.
  std::vector<std::string> dtypes;
  // If positive, the statements in every op program, and the least `statement_count` of a snippet.
  // No case is then invalid on purpose.
  int length = 0;
};

struct Profile {
  // Throws UserError if the filter names what the dialect lacks.
  Profile(const Dialect& dialect, Features features, const GeneratorFilter& filter = {});

  const Dialect& dialect;
  Features features;
  CaseKind kind;
  int length;
  int snippet_percent = 50;  // Of fresh cases, where both kinds are wanted.
  DTypeSet dtypes;
  std::vector<const Operator*> operators;
  Steering steering;
};

}  // namespace tensorsift
