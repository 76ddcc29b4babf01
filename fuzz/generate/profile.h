// What a campaign's cases may contain.
#pragma once

#include "base/enum_names.h"
#include "fuzz/generate/construct_steering.h"
#include "fuzz/generate/steering.h"
#include "reference/dialects/dialect.h"

namespace tensorsift {

enum class CaseKind : uint8_t { kBoth, kSnippets, kPrograms, kPython, kCatalogue };

constexpr auto enum_names(CaseKind) {
  return std::array{"all", "snippets", "programs", "python", "catalogue"};
}

struct GeneratorFilter {
  CaseKind kind = CaseKind::kBoth;
  std::vector<std::string> operators;  // Empty for all.
  std::vector<std::string> dtypes;
  // If positive, the statements in every op program, and the least `statement_count` of a snippet.
  // No case is then invalid on purpose.
  int length = 0;

  // An operator of a catalogue has a dot in its name, and one of the reference has none.
  static bool is_in_a_catalogue(const std::string& name) {
    return name.find('.') != std::string::npos;
  }
  bool asks_for_a_catalogue() const {
    return kind == CaseKind::kCatalogue || std::ranges::any_of(operators, is_in_a_catalogue);
  }
  bool allows_a_catalogue() const {
    return (kind == CaseKind::kBoth || kind == CaseKind::kCatalogue) && dtypes.empty() &&
           length == 0 && (operators.empty() || std::ranges::any_of(operators, is_in_a_catalogue));
  }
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

  // For the Python grammar. A pure tracer takes and returns nothing but tensors.
  bool has_full_tracer = false;
  bool has_pure_tracer = false;
  int python_minor = 0;
  ConstructSteering constructs;

  bool wants_programs() const { return kind == CaseKind::kBoth || kind == CaseKind::kPrograms; }
  bool has_tracer() const { return has_full_tracer || has_pure_tracer; }
};

}  // namespace tensorsift
