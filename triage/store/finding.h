// One bug that a campaign has confirmed.
#pragma once

#include "triage/identity/conditions.h"
#include "triage/identity/signature.h"

namespace tensorsift {

// Where two campaigns disagree on a finding, the later of these states wins.
enum class FindingState : uint8_t { kFixed, kKnown, kFlaky, kNew, kRegressed };

constexpr auto enum_names(FindingState) {
  return std::array{"fixed", "known", "flaky", "new", "regressed"};
}

struct Finding {
  std::string id;
  std::string signature;
  std::string title;
  DivergenceKind kind = DivergenceKind::kValue;
  std::string stage;  // As "torch:inductor".
  FindingState state = FindingState::kNew;
  int statements = 0;
  int64_t hits = 1;
  double first_seen_seconds = 0;
  // Those of the hits that came down to this finding, before their operands were made plain.
  std::set<Pattern> patterns;
  std::string pass;     // The first that breaks it, on a stage that has passes.
  std::string origin;   // Where the framework raised, if it did.
  std::string same_as;  // The id of an earlier finding that seems to have the same cause.
  // It is a snippet outside the case language, and has a stored script in place of a stored case.
  bool is_script = false;
  // Ids of runs: that in which it last failed, and that which last set its state.
  std::string last_run;
  std::string checked_in;
  std::map<std::string, int64_t> hits_by_run;
  // The rate of one that fails only at times, in any state: one round of its reproducer failed in
  // `failures` of `attempts` fresh processes.
  int attempts = 0;
  int failures = 0;
  // Nothing for a script, and for a finding that was stored without them until they are needed.
  std::optional<Conditions> conditions;
  // It is less severe than the user gates on. This is not stored.
  bool is_waived = false;

  bool operator==(const Finding&) const = default;

  // All three are relative to the campaign folder.
  Path reproducer() const { return Path("findings") / id / "reproducer.py"; }
  Path stored_case() const { return Path("findings") / id / "case.json"; }
  Path stored_script() const { return Path("findings") / id / "snippet.py"; }
  const std::string& cause() const { return same_as.empty() ? id : same_as; }
  bool still_fails() const { return state != FindingState::kFixed; }
  bool fails_the_run() const {
    return still_fails() && state != FindingState::kKnown && !is_waived;
  }
  Severity severity() const { return severity_of(kind, conditions.value_or(Conditions{})); }
  // Its id where another finding has the plain hash of its signature.
  std::string long_id() const {
    return id_of(signature) + "-" + digest_of(conditions.value_or(Conditions{}));
  }
  bool is_intermittent() const { return failures < attempts; }
  // Whether its state is kKnown with an entry for it, and `unaccepted_state()` without one.
  bool depends_on_known() const { return still_fails() && state != FindingState::kRegressed; }
  FindingState unaccepted_state() const {
    return is_intermittent() ? FindingState::kFlaky : FindingState::kNew;
  }
};

// Whether `later` fails as `finding` does, or as what consumes its result then must: at the same
// stage and pass, and with the same kind and error.
bool fails_alike(const Finding& finding, const Finding& later);
// What `later` must then need too. Empty if that is not known, or nothing that can be named.
Conditions conditions_for(const Finding& finding, const Finding& later);
// Whether it fails alike, and needs all that `finding` needs.
bool covers(const Finding& finding, const Finding& later);
// Whether `later` has the signature of `finding`, and no conditions tell them apart.
bool is_same_finding(const Finding& finding, const Finding& later);

void waive_below(Severity least, std::span<Finding> findings);

// Findings that seem to have one cause: the most severe and shortest, and the others.
struct Cause {
  Finding finding;
  std::vector<Finding> variants;
};

// A variant in another state than its finding stands by itself.
std::vector<Cause> causes_of(std::span<const Finding> findings);
// The same, with the most severe first.
std::vector<Cause> causes_by_severity(std::span<const Finding> findings);
// Those that are not fixed.
int64_t count_failing_causes(std::span<const Finding> findings);

}  // namespace tensorsift
