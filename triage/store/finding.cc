#include "triage/store/finding.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "triage/identity/traits.h"

namespace tensorsift {

namespace {

bool is_at_the_same_place(const Finding& a, const Finding& b) {
  // An adapter's folder differs between machines.
  return !a.is_script && !b.is_script && a.pass == b.pass &&
         Path(a.stage).filename() == Path(b.stage).filename();
}

bool has(const Finding& finding, const std::string& condition) {
  return finding.conditions && finding.conditions->contains(condition);
}

bool has_way_of(const Finding& finding, const Finding& later) {
  // A number of the wrong type gives a tensor of the wrong dtype.
  return has(finding, way_of(later)) || (later.kind == DivergenceKind::kDType &&
                                         has(finding, kAlsoFails + name_of(DivergenceKind::kType)));
}

Conditions triggers_of(const Finding& finding) {
  Conditions conditions = finding.conditions.value_or(Conditions{});
  // An error in the last digits never stands for a gross one.
  std::erase_if(conditions, [](const std::string& text) {
    return is_about_the_failure(text) && text != kWithinTolerance;
  });
  return conditions;
}

bool needs(const Conditions& conditions, const char* property) {
  return std::ranges::any_of(
      conditions, [property](const std::string& text) { return text.starts_with(property); });
}

// A tracer writes each message in one place, whichever of CPython's it stands for.
bool share_wrong_message(const Finding& a, const Finding& b) {
  const auto wrong_message = [](const Finding& finding) -> std::string {
    for (const std::string& text : finding.conditions.value_or(Conditions{})) {
      if (text.starts_with(kMessageProperty)) return text.substr(0, text.find(kBeforeRightMessage));
    }
    return "";
  };
  return !wrong_message(a).empty() && wrong_message(a) == wrong_message(b);
}

// Of two findings of the grammar.
bool share_constructs(const Finding& a, const Finding& b) {
  const Conditions of_a = triggers_of(a);
  const Conditions of_b = triggers_of(b);
  if (!needs(of_a, kConstructProperty) || !needs(of_b, kConstructProperty) ||
      is_about_an_error(a.kind) || is_about_an_error(b.kind))
    return false;
  // A value that is modelled wrongly where it is held goes wrong in each of its uses.
  if (needs(of_a, kHeldProperty) || needs(of_b, kHeldProperty)) {
    return std::ranges::all_of(
        std::array{unshared(of_a, of_b), unshared(of_b, of_a)},
        [](const Conditions& rest) { return rest.size() <= 1 && !needs(rest, kHeldProperty); });
  }
  return unshared(*a.conditions, *b.conditions).empty() ||
         unshared(*b.conditions, *a.conditions).empty();
}

Conditions calls_of(const Finding& finding) {
  Conditions calls = finding.conditions.value_or(Conditions{});
  std::erase_if(calls,
                [](const auto& text) { return Condition::parse(text).property != kCallProperty; });
  return calls;
}

// Each operator of a catalogue has its own checks, which a compiler may each forget.
bool is_told_by_its_error(const Finding& finding) {
  return is_about_an_error(finding.kind) &&
         (finding.kind != DivergenceKind::kMissingError || calls_of(finding).empty());
}

// Of two findings from a catalogue. One wrong lowering shows under several dtypes and layouts.
bool share_calls(const Finding& a, const Finding& b) {
  if (calls_of(a).empty() || calls_of(b).empty()) return false;
  // A compiler that drops one call which changes nothing drops others too.
  const auto gives_a_view = [](const Finding& finding) {
    return finding.kind == DivergenceKind::kAlias &&
           absl::StrContains(finding.title, "gives shared");
  };
  return (gives_a_view(a) && gives_a_view(b)) ||
         (calls_of(a) == calls_of(b) && is_about_an_error(a.kind) == is_about_an_error(b.kind));
}

}  // namespace

std::string way_of(const Finding& finding) {
  const size_t kind = finding.signature.find(" | ");
  return kAlsoFails + (is_about_an_error(finding.kind) && kind != std::string::npos
                           ? finding.signature.substr(kind + 3)
                           : name_of(finding.kind));
}

bool fails_alike(const Finding& finding, const Finding& later) {
  if (!is_at_the_same_place(finding, later)) return false;
  if (has_way_of(finding, later)) return true;
  if (is_about_an_error(finding.kind)) {
    return finding.kind == later.kind && finding.origin == later.origin &&
           error_in(finding.signature, finding.origin) == error_in(later.signature, later.origin);
  }
  const auto is_wrong_value = [](const Finding& other) {
    return other.kind == DivergenceKind::kValue || other.kind == DivergenceKind::kMutation ||
           has(other, kWrongSideEffect);
  };
  // An observation of Python that has a wrong value may have one of another type.
  if (is_wrong_value(finding))
    return is_wrong_value(later) || has(later, Condition{kWayProperty, {"type"}}.text()) ||
           later.kind == DivergenceKind::kGradient;
  // Wrong sharing shows as a wrong value after another statement has written.
  if (finding.kind == DivergenceKind::kAlias && is_wrong_value(later))
    return has(later, kWrite) && later.statements > 1;
  return finding.kind == later.kind ||
         (is_structural(finding.kind) && !is_crash_or_hang(later.kind));
}

Conditions conditions_for(const Finding& finding, const Finding& later) {
  if (has_way_of(finding, later)) return triggers_of(finding);
  Conditions conditions = finding.conditions.value_or(Conditions{});
  // What consumes a wrong type does not show which it was, nor a result where a value went wrong.
  std::erase_if(conditions, [&](const std::string& text) {
    return text == kWrongSideEffect || text.starts_with(kAlsoFails) ||
           ((finding.kind != later.kind || has(later, kWrongSideEffect)) &&
            text.starts_with(kWrongTypeProperty));
  });
  if (finding.kind == DivergenceKind::kAlias && later.kind != finding.kind && !conditions.empty())
    conditions.insert(kWrite);
  return conditions;
}

bool has_another_construct(const Finding& finding, const Finding& later) {
  if (!needs_python(finding.conditions.value_or(Conditions{})) ||
      (finding.kind == DivergenceKind::kRaises && later.kind == finding.kind))
    return false;
  return std::ranges::any_of(std::array{"if", "for", "try", "def"}, [&](const char* name) {
    const std::string construct = Condition{kPythonProperty, {name}}.text();
    return has(later, construct) && !has(finding, construct);
  });
}

bool explains(const Finding& finding, const Finding& later) {
  if (covers(finding, later)) return true;
  const Conditions triggers = triggers_of(finding);
  return is_at_the_same_place(finding, later) && later.conditions && !has(later, kNotMinimized) &&
         !is_crash_or_hang(finding.kind) && !is_crash_or_hang(later.kind) &&
         needs_python(triggers) && !has_another_construct(finding, later) &&
         implies(*later.conditions, triggers);
}

void take_ways_of(const Finding& other, Finding& finding) {
  for (const std::string& text : other.conditions.value_or(Conditions{})) {
    if (text.starts_with(kAlsoFails)) finding.conditions->insert(text);
  }
}

void take_in(Finding& finding, const Finding& other) {
  if (!covers(finding, other) && explains(finding, other))
    finding.conditions->insert(way_of(other));
  take_ways_of(other, finding);
}

bool stands_for(const Finding& finding, const Finding& later, const std::string& run) {
  return finding.still_fails() &&
         (finding.is_first_met_in(run) ? explains : covers)(finding, later);
}

Finding with_hit_of(Finding finding, const Finding& later, const std::string& run) {
  if (finding.is_first_met_in(run)) take_in(finding, later);
  return finding;
}

std::string cause_among(std::span<const Finding> findings, const Finding& finding) {
  for (const Finding& other : findings) {
    if (other.still_fails() && other.cause() != finding.id &&
        (explains(other, finding) || explains(finding, other) ||
         (is_at_the_same_place(other, finding) &&
          ((is_told_by_its_error(other) && fails_alike(other, finding)) ||
           share_wrong_message(other, finding) || share_constructs(other, finding) ||
           share_calls(other, finding)))))
      return other.cause();
  }
  return "";
}

bool covers(const Finding& finding, const Finding& later) {
  if (!later.conditions || later.conditions->contains(kNotMinimized) ||
      !fails_alike(finding, later) || has_another_construct(finding, later))
    return false;
  const Conditions needed = conditions_for(finding, later);
  // With no condition, it would cover everything.
  return !needed.empty() && implies(*later.conditions, needed);
}

bool is_same_finding(const Finding& finding, const Finding& later) {
  return finding.signature == later.signature && (!finding.conditions || !later.conditions ||
                                                  implies(*later.conditions, *finding.conditions));
}

void to_json(Json& json, const Finding& finding) {
  json = Json::array({finding.id, finding.signature, finding.title, finding.kind, finding.stage,
                      finding.state, finding.statements, finding.hits, finding.first_seen_seconds,
                      finding.patterns, finding.pass, finding.origin, finding.is_script,
                      finding.hits_by_run, finding.attempts, finding.failures,
                      finding.conditions ? Json(*finding.conditions) : Json()});
}

void from_json(const Json& json, Finding& finding) {
  size_t next = 0;
  const auto read = [&](auto&... members) { (json.at(next++).get_to(members), ...); };
  read(finding.id, finding.signature, finding.title, finding.kind, finding.stage, finding.state,
       finding.statements, finding.hits, finding.first_seen_seconds, finding.patterns, finding.pass,
       finding.origin, finding.is_script, finding.hits_by_run, finding.attempts, finding.failures);
  if (!json.at(next).is_null()) finding.conditions = json[next].get<Conditions>();
}

void waive_below(Severity least, std::span<Finding> findings) {
  for (Finding& finding : findings) finding.is_waived = finding.severity() < least;
}

std::vector<Cause> causes_of(std::span<const Finding> findings) {
  std::vector<Cause> causes;
  for (const Finding& finding : findings) {
    const auto cause = std::ranges::find_if(causes, [&finding](const Cause& earlier) {
      return earlier.finding.cause() == finding.cause() && earlier.finding.state == finding.state &&
             earlier.finding.is_waived == finding.is_waived;
    });
    if (cause == causes.end()) {
      causes.push_back({finding});
    } else {
      Finding& variant = cause->variants.emplace_back(finding);
      if (std::pair(variant.severity(), -variant.statements) <=
          std::pair(cause->finding.severity(), -cause->finding.statements))
        continue;
      variant.first_seen_seconds =
          std::min(variant.first_seen_seconds, cause->finding.first_seen_seconds);
      std::swap(variant, cause->finding);
    }
  }
  return causes;
}

std::vector<Cause> causes_by_severity(std::span<const Finding> findings) {
  std::vector<Cause> sorted;
  const std::vector<Cause> causes = causes_of(findings);
  for (const bool is_upstream : {false, true}) {
    for (const Severity severity : {Severity::kHigh, Severity::kMedium, Severity::kLow}) {
      std::ranges::copy_if(causes, std::back_inserter(sorted), [=](const Cause& cause) {
        return cause.finding.severity() == severity && cause.finding.is_upstream == is_upstream;
      });
    }
  }
  return sorted;
}

int64_t count_failing_causes(std::span<const Finding> findings) {
  return std::ranges::count_if(causes_of(findings), &Finding::still_fails, &Cause::finding);
}

}  // namespace tensorsift
