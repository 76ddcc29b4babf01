// What a failure needs. A trait is one thing that a case has, such as "dtype: float16". A condition
// names the traits of which it must have one, such as "dtype: float16 or bfloat16"; the first is
// that of the finding's own case. docs/judge.md lists them.
#pragma once

#include <set>

#include "reference/judge/divergence.h"

namespace tensorsift {

using Traits = std::set<std::string>;
using Conditions = std::set<std::string>;

struct Condition {
  std::string property;
  std::vector<std::string> choices;  // Empty if having the property is all that it asks.

  static Condition parse(const std::string& text);
  std::string text() const;
  // The first of its choices that is among `traits`, as a condition of its own.
  std::optional<Condition> met_by(const Traits& traits) const;
};

inline constexpr const char* kValueProperty = "value";
inline constexpr const char* kParticularValues = "value: particular";
// Of a finding whose other conditions may be mere leftovers. No case meets it.
inline constexpr const char* kNotMinimized = "not fully minimized";
// These two are traits of the failure, and not of its case.
inline constexpr const char* kWrongTypeProperty = "gives";
inline constexpr const char* kWithinTolerance = "error within the default tolerance";

bool is_about_the_failure(const std::string& condition);

bool meets(const Traits& traits, const Conditions& conditions);
// Whether a failure that needs `own` is one that needs `others`, and perhaps more.
bool implies(const Conditions& own, const Conditions& others);
// Four hexadecimal digits, which tell findings of one signature apart.
std::string digest_of(const Conditions& conditions);

enum class Severity : uint8_t { kLow, kMedium, kHigh };

constexpr auto enum_names(Severity) { return std::array{"low", "medium", "high"}; }

bool needs_an_extreme_value(const std::string& condition);
Severity severity_of(DivergenceKind kind, const Conditions& conditions);

}  // namespace tensorsift
