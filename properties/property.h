// What `verify` checks: a law, a sweep or a script, each with a name and an outcome.
#pragma once

#include "fuzz/generate/profile.h"
#include "triage/report/table.h"
#include "triage/store/operator_counts.h"

namespace tensorsift {

// A case that diverged. Triage confirms and minimizes it, as it does a campaign's hit.
struct Violation {
  Case test_case;
  Failure failure;
  // Met on the way, and no evidence against the property itself.
  bool is_incidental = false;
};

// A snippet outside the case language whose `expected()` was not met. It is already minimal.
struct ScriptViolation {
  Source source;
  std::string subject;  // What tells it from the property's other violations, as "uniform".
  std::string title;
  std::string stage;  // If given, it is this stage that differs from eager.
};

struct Outcome {
  int64_t cases = 0;  // Those to which the property applied. With none, it is vacuous.
  int64_t inapplicable = 0;
  std::string note;  // One line: what was covered, or why nothing was.
  // Each costs seconds of triage, so a property gives few for each cause, the plainest first.
  std::vector<Violation> violations;
  std::vector<ScriptViolation> script_violations;
  std::vector<Table> tables;
  int64_t inconclusive = 0;  // Cases of either kind with a call that the reference cannot decide.
  OperatorCounts operators;
};

// What a property is given to check itself with.
struct CheckContext {
  Target& target;
  const Profile& profile;       // Its operators and dtypes are those of `--ops` and `--dtypes`.
  uint64_t seed = 0;            // Differs between properties.
  bool is_short = false;        // A sample will do, and is reported as one.
  std::optional<int64_t> runs;  // How many cases to draw, in place of the property's own number.
};

struct Property {
  std::string name;
  std::string statement;
  std::function<Outcome(const CheckContext&)> check;
  bool is_exhaustive = false;  // Unless `CheckContext::is_short`.
};

std::vector<Property> all_properties();

// Each file of properties gives its own.
std::vector<Property> sweep_properties();
std::vector<Property> device_properties();

}  // namespace tensorsift
