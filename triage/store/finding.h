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
  // Its stage was not under test in the run that last checked it, which is where that is stored.
  bool is_upstream = false;

  bool operator==(const Finding&) const = default;

  // All three are relative to the campaign folder.
  Path reproducer() const { return Path("findings") / id / "reproducer.py"; }
  Path stored_case() const { return Path("findings") / id / "case.json"; }
  Path stored_script() const { return Path("findings") / id / "snippet.py"; }
  const std::string& cause() const { return same_as.empty() ? id : same_as; }
  bool still_fails() const { return state != FindingState::kFixed; }
  bool fails_the_run() const {
    return still_fails() && state != FindingState::kKnown && !is_waived && !is_upstream;
  }
  Severity severity() const { return severity_of(kind, conditions.value_or(Conditions{})); }
  // Its id where another finding has the plain hash of its signature.
  std::string long_id() const {
    return id_of(signature) + "-" + digest_of(conditions.value_or(Conditions{}));
  }
  // Whether all its hits are of this run, so that nobody has seen or accepted it yet.
  bool is_first_met_in(const std::string& run) const {
    return conditions && still_fails() && state != FindingState::kKnown &&
           state != FindingState::kRegressed && hits_by_run.size() == 1 &&
           hits_by_run.contains(run);
  }
  bool is_intermittent() const { return failures < attempts; }
  // Whether its state is kKnown with an entry for it, and `unaccepted_state()` without one.
  bool depends_on_known() const { return still_fails() && state != FindingState::kRegressed; }
  FindingState unaccepted_state() const {
    return is_intermittent() ? FindingState::kFlaky : FindingState::kNew;
  }
};

// The entry among another finding's conditions that lets it fail as this one does.
std::string way_of(const Finding& finding);
// Whether `later` fails as `finding` does, or as what consumes its result then must: at the same
// stage and pass, and with the same kind and error.
bool fails_alike(const Finding& finding, const Finding& later);
// What `later` must then need too. Empty if that is not known, or nothing that can be named.
Conditions conditions_for(const Finding& finding, const Finding& later);
// Whether `finding` lies in the tracing of Python, and `later` has a construct that it does not
// need. A tracer has code of its own for each. One error counts as proof against that.
bool has_another_construct(const Finding& finding, const Finding& later);
// Whether it fails alike, and needs all that `finding` needs.
bool covers(const Finding& finding, const Finding& later);
// Whether it covers it, or has its trigger in Python, whose wrong result may fail in any way.
bool explains(const Finding& finding, const Finding& later);
// Adds the further ways in which `other` fails.
void take_ways_of(const Finding& other, Finding& finding);
// Makes a finding cover one that it explains.
void take_in(Finding& finding, const Finding& other);
// One that `run` has met first stands for all that it explains, and any other for what it covers.
bool stands_for(const Finding& finding, const Finding& later, const std::string& run);
// Only one that `run` has met first takes in anything.
Finding with_hit_of(Finding finding, const Finding& later, const std::string& run);
// For the report alone: the cause of one that explains this one, that this one explains, or that
// has its error or its constructs. Empty if there is none.
std::string cause_among(std::span<const Finding> findings, const Finding& finding);
// Whether `later` has the signature of `finding`, and no conditions tell them apart.
bool is_same_finding(const Finding& finding, const Finding& later);

// As processes pass it on. It is no stored format.
void to_json(Json& json, const Finding& finding);
void from_json(const Json& json, Finding& finding);

void waive_below(Severity least, std::span<Finding> findings);

// Findings that seem to have one cause: the most severe and shortest, and the others.
struct Cause {
  Finding finding;
  std::vector<Finding> variants;
};

// A variant in another state than its finding stands by itself.
std::vector<Cause> causes_of(std::span<const Finding> findings);
// The same, with the most severe first, and the upstream ones last.
std::vector<Cause> causes_by_severity(std::span<const Finding> findings);
// Those that are not fixed.
int64_t count_failing_causes(std::span<const Finding> findings);

}  // namespace tensorsift
