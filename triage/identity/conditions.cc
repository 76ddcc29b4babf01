#include "triage/identity/conditions.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "triage/identity/signature.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {

Condition Condition::parse(const std::string& text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits(": ", 1));
  return {parts.first, absl::StrSplit(parts.second, " or ", absl::SkipEmpty())};
}

std::string Condition::text() const {
  return choices.empty() ? property : property + ": " + absl::StrJoin(choices, " or ");
}

std::optional<Condition> Condition::met_by(const Traits& traits) const {
  if (choices.empty()) return traits.contains(property) ? std::optional(*this) : std::nullopt;
  for (const std::string& choice : choices) {
    if (Condition one{property, {choice}}; traits.contains(one.text())) return one;
  }
  return std::nullopt;
}

bool is_about_the_failure(const std::string& condition) {
  return condition == kWithinTolerance || condition.starts_with(kWrongTypeProperty);
}

bool meets(const Traits& traits, const Conditions& conditions) {
  return std::ranges::all_of(conditions, [&traits](const std::string& text) {
    return Condition::parse(text).met_by(traits).has_value();
  });
}

bool implies(const Conditions& own, const Conditions& others) {
  Traits needed;
  for (const std::string& text : own) {
    Condition condition = Condition::parse(text);
    needed.insert(condition.property);
    condition.choices.resize(std::min<size_t>(condition.choices.size(), 1));
    needed.insert(condition.text());
    if (condition.property == kValueProperty && !needs_an_extreme_value(text))
      needed.insert(kParticularValues);
  }
  return meets(needed, others);
}

std::string digest_of(const Conditions& conditions) {
  Conditions sorted;
  for (const std::string& text : conditions) {
    Condition condition = Condition::parse(text);
    std::ranges::sort(condition.choices);
    sorted.insert(condition.text());
  }
  return id_of(absl::StrJoin(sorted, "; ")).substr(0, 4);
}

bool needs_an_extreme_value(const std::string& condition) {
  const Condition parsed = Condition::parse(condition);
  const auto names = enum_names(UnusualValue{});
  return parsed.property == kValueProperty && parsed.choices.size() == 1 &&
         std::ranges::count(names, parsed.choices[0]) > 0 &&
         is_extreme(enum_named<UnusualValue>(parsed.choices[0]));
}

Severity severity_of(DivergenceKind kind, const Conditions& conditions) {
  if (conditions.contains(kWithinTolerance) ||
      std::ranges::any_of(conditions, needs_an_extreme_value))
    return Severity::kLow;
  const bool is_loud =
      is_about_an_error(kind) || kind == DivergenceKind::kType || kind == DivergenceKind::kDType;
  return is_loud ? Severity::kMedium : Severity::kHigh;
}

}  // namespace tensorsift
