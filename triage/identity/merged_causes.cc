#include "triage/identity/merged_causes.h"

#include <algorithm>

namespace tensorsift {
namespace {

// An adapter's folder differs between machines.
bool is_same_stage(const std::string& a, const std::string& b) {
  return Path(a).filename() == Path(b).filename();
}

bool share_a_pattern(const Finding& a, const Finding& b) {
  return a.kind == b.kind && a.origin == b.origin &&
         std::ranges::any_of(a.patterns, [&b](const Pattern& pattern) {
           return !pattern.empty() && b.patterns.contains(pattern);
         });
}

struct Pair {
  const Finding& arrival;
  const Case& arrival_case;
  const Finding& other;
  Case other_case;

  bool fits(const Dialect& dialect) const {
    return try_evaluate(arrival_case, dialect) && try_evaluate(other_case, dialect);
  }

  bool has_same_cause(const Dialect& dialect, bool is_compiled, const Check& check) const {
    return have_same_cause(failing_case_of(arrival, arrival_case, is_compiled),
                           failing_case_of(other, other_case, is_compiled), dialect, check);
  }
};

// Nothing if only running cases can tell.
std::optional<bool> same_cause_by_reading(const Pair& pair) {
  // An adapter, or an older version, has another dialect than the framework's name says. Any in
  // which the cases have a meaning shows which operators and structure they use.
  const std::string framework = framework_of(pair.arrival);
  std::vector<std::string> names = builtin_dialect_names();
  std::ranges::sort(names, {}, [&framework](const std::string& name) {
    return std::pair(!name.starts_with(framework), name);
  });
  const auto name = std::ranges::find_if(
      names, [&pair](const std::string& dialect) { return pair.fits(builtin_dialect(dialect)); });
  if (name == names.end()) return std::nullopt;
  bool wants_to_run = false;
  const bool is_compiled = !pair.arrival.stage.substr(framework.size()).starts_with(":eager");
  if (pair.has_same_cause(builtin_dialect(*name), is_compiled,
                          [&wants_to_run](const Case&, const Evaluation&) {
                            wants_to_run = true;
                            return CheckResult::unknown("there is no target");
                          }))
    return true;
  return wants_to_run ? std::nullopt : std::optional(false);
}

bool same_cause_by_running(const Pair& pair, Target& target) {
  const auto stage = std::ranges::find_if(target.all_stages(), [&](const Stage& candidate) {
    return candidate.usable && is_same_stage(target.full_name(candidate.name), pair.arrival.stage);
  });
  return stage != target.all_stages().end() && pair.fits(target.dialect()) &&
         pair.has_same_cause(target.dialect(), stage->compiles, check_on(target, *stage));
}

}  // namespace

FailingCase failing_case_of(const Finding& finding, const Case& test_case, bool is_compiled) {
  return {test_case,    finding.origin,
          finding.kind, error_in(finding.signature, finding.origin),
          is_compiled,  !finding.pass.empty()};
}

std::string framework_of(const Finding& finding) {
  return finding.stage.substr(0, finding.stage.rfind(':'));
}

std::string cause_in(const CampaignStore& store, const Finding& arrival,
                     const CampaignStore& source, const TargetFor& target_for) {
  if (!arrival.still_fails() || arrival.is_script) return "";
  const Case arrival_case = source.stored_case(arrival);
  std::vector<Pair> undecided;
  for (const Finding& other : store.findings()) {
    if (!other.still_fails() || other.is_script || !is_same_stage(other.stage, arrival.stage) ||
        other.pass != arrival.pass)
      continue;
    if (covers(other, arrival) || covers(arrival, other)) return other.cause();
    // The source has compared the two.
    if (source.find(other.id) != nullptr && other.id != arrival.id) continue;
    if (share_a_pattern(arrival, other)) return other.cause();
    Pair pair{arrival, arrival_case, other, store.stored_case(other)};
    const std::optional<bool> has_same_cause = same_cause_by_reading(pair);
    if (has_same_cause.value_or(false)) return other.cause();
    if (!has_same_cause) undecided.push_back(std::move(pair));
  }
  Target* target = undecided.empty() ? nullptr : target_for(arrival, source);
  for (const Pair& pair : undecided) {
    if (target != nullptr && same_cause_by_running(pair, *target)) return pair.other.cause();
  }
  return "";
}

void unite_causes(CampaignStore& store, const std::string& first_id, const std::string& second_id) {
  const Finding* first = store.find(first_id);
  const Finding* second = store.find(second_id);
  if (first == nullptr || second == nullptr || first->cause() == second->cause()) return;
  const std::set<std::string> causes = {first->cause(), second->cause()};
  std::string earliest;
  for (Finding finding : std::vector(store.findings())) {
    if (!causes.contains(finding.cause())) continue;
    if (earliest.empty()) earliest = finding.cause();
    if (finding.cause() == earliest) continue;
    finding.same_as = earliest;
    store.save(finding);
  }
}

}  // namespace tensorsift
