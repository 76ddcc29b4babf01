#include "triage/identity/conditions.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "triage/identity/signature.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {
namespace {

constexpr size_t kMostNamedOperators = 4;
constexpr std::array<std::string_view, 4> kValueAdjectives = {"huge", "tiny", "negative",
                                                              "particular"};

}  // namespace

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
  return condition == kWithinTolerance || condition == kWrongSideEffect ||
         condition.starts_with(kWrongTypeProperty) || condition.starts_with(kWayProperty) ||
         condition.starts_with(kMessageProperty) || condition.starts_with(kAlsoFails);
}

bool meets(const Traits& traits, const Conditions& conditions) {
  return std::ranges::all_of(conditions, [&traits](const std::string& text) {
    return text.starts_with(kAlsoFails) || Condition::parse(text).met_by(traits).has_value();
  });
}

bool implies(const Conditions& own, const Conditions& others) {
  // Its traits are not known to be needed.
  if (own.contains(kNotMinimized) && !others.contains(kNotMinimized)) return others.empty();
  Traits needed;
  for (const std::string& text : own) {
    Condition condition = Condition::parse(text);
    needed.insert(condition.property);
    condition.choices.resize(std::min<size_t>(condition.choices.size(), 1));
    needed.insert(condition.text());
    if (const Operator* row = condition.property == kOperatorProperty && !condition.choices.empty()
                                  ? find_operator(condition.choices[0])
                                  : nullptr)
      needed.insert(Condition{kOperatorProperty, {kAnyOf + row->family}}.text());
    // A size is one of several steps.
    if (condition.property == kSizeProperty) needed.insert("size: at least 2");
    if (condition.property == kValueProperty && !needs_an_extreme_value(text))
      needed.insert(kParticularValues);
  }
  return meets(needed, others);
}

Conditions unshared(const Conditions& own, const Conditions& others) {
  Traits choices = others;
  for (const std::string& text : others) {
    const Condition condition = Condition::parse(text);
    for (const std::string& choice : condition.choices)
      choices.insert(Condition{condition.property, {choice}}.text());
  }
  Conditions rest = own;
  std::erase_if(rest, [&choices](const std::string& text) { return meets(choices, {text}); });
  return rest;
}

bool needs_python(const Conditions& conditions) {
  return std::ranges::any_of(conditions, [](const std::string& text) {
    const Condition condition = Condition::parse(text);
    return !condition.choices.empty() &&
           (condition.property == kPythonProperty || condition.property == kCallsProperty ||
            condition.property == kGraphBreakProperty);
  });
}

std::string digest_of(const Conditions& conditions) {
  Conditions sorted;
  for (const std::string& text : conditions) {
    if (text.starts_with(kAlsoFails)) continue;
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
  const bool is_loud = is_about_an_error(kind) ||
                       ((kind == DivergenceKind::kType || kind == DivergenceKind::kDType) &&
                        !conditions.contains(kWrongSideEffect));
  const bool is_also_silent = std::ranges::any_of(
      std::array{DivergenceKind::kValue, DivergenceKind::kShape, DivergenceKind::kAlias,
                 DivergenceKind::kMutation, DivergenceKind::kGradient},
      [&](DivergenceKind silent) { return conditions.contains(kAlsoFails + name_of(silent)); });
  return is_loud && !is_also_silent ? Severity::kMedium : Severity::kHigh;
}

std::string circumstances_of(const Conditions& conditions) {
  std::vector<std::string> given;
  std::vector<std::string> alike;
  for (const std::string& text : conditions) {
    const auto [property, choices] = Condition::parse(text);
    if (choices.empty()) {
      if (text.ends_with(" tensor") && !text.starts_with("write")) given.push_back(text);
      if (text == kPreciseScalar) given.push_back("a " + text);
    } else if (property == kOperatorProperty) {
      alike.insert(alike.end(), choices.begin() + 1, choices.end());
    } else if (property == kConstructProperty && choices.size() > 1) {
      alike.push_back(choices.size() == 2
                          ? choices[1]
                          : std::to_string(choices.size() - 1) + " other constructs");
    } else if (property == kSizeProperty) {
      // Of two steps, the greater comes first.
      if (std::ranges::none_of(given, [](const auto& part) { return part.ends_with(" elements"); }))
        given.push_back(choices[0] + " elements");
    } else if (property == kValueProperty) {
      const bool is_adjective = std::ranges::count(kValueAdjectives, choices[0]) > 0;
      given.push_back(is_adjective ? "a " + choices[0] + " value" : choices[0]);
    } else if (property == kPythonProperty || property == kCallsProperty ||
               property == kOptionProperty) {
      given.push_back(choices[0]);
    } else if (property == kGraphBreakProperty) {
      given.push_back(choices.size() == 1 ? choices[0] : "a graph break");
    } else if (property == "layout") {
      given.push_back(choices[0] + " layout");
    } else if (property == "argument") {
      given.push_back("the argument " + choices[0]);
    }
  }
  if (alike.size() > kMostNamedOperators) alike = {"many other operators"};
  return (given.empty() ? "" : ", given " + absl::StrJoin(given, ", ")) +
         (alike.empty() ? "" : "; likewise " + absl::StrJoin(alike, ", "));
}

}  // namespace tensorsift
