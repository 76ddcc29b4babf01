// What a failure needs. A trait is one thing that a case has, such as "dtype: float16". A condition
// names the traits of which it must have one, such as "dtype: float16 or bfloat16"; the first is
// that of the finding's own case. triage/README.md lists them.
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

inline constexpr const char* kPythonProperty = "Python";
inline constexpr const char* kGraphBreakProperty = "graph break";
inline constexpr const char* kCallsProperty = "later call";
inline constexpr const char* kSizeProperty = "size";
inline constexpr const char* kDynamicShapes = "dynamic shapes";
inline constexpr const char* kValueProperty = "value";
inline constexpr const char* kParticularValues = "value: particular";
inline constexpr const char* kPreciseScalar = "scalar that float32 cannot hold";
// Of a finding whose other conditions may be mere leftovers. No case meets it.
inline constexpr const char* kNotMinimized = "not fully minimized";
inline constexpr const char* kOperatorProperty = "operator";
// Starts a choice that stands for a family of operators, as in "operator: add or any unary".
inline constexpr const char* kAnyOf = "any ";
// A line of the Python grammar, by its label.
inline constexpr const char* kConstructProperty = "construct";
// What a program from a catalogue calls, by the last part of its name; and a setting that it needs.
inline constexpr const char* kCallProperty = "call";
inline constexpr const char* kOptionProperty = "option";
// The type of the value that a line of the grammar passes on.
inline constexpr const char* kHeldProperty = "holds";
// These are traits of the failure, and not of its case.
inline constexpr const char* kWrongSideEffect = "wrong side effect";
inline constexpr const char* kWrongTypeProperty = "gives";
inline constexpr const char* kWayProperty = "differs by";
inline constexpr const char* kMessageProperty = "says";
inline constexpr const char* kBeforeRightMessage = "' for '";
inline constexpr const char* kWithinTolerance = "error within the default tolerance";

// Starts an entry that asks for nothing. It names a further way in which the same trigger has
// failed.
inline constexpr const char* kAlsoFails = "also fails: ";

bool is_about_the_failure(const std::string& condition);

bool meets(const Traits& traits, const Conditions& conditions);
// Whether a failure that needs `own` is one that needs `others`, and perhaps more.
bool implies(const Conditions& own, const Conditions& others);
// Those of `own` that have no choice in common with one of `others`.
Conditions unshared(const Conditions& own, const Conditions& others);
// Whether it needs a Python construct or a sequence of calls, and so lies in no one operator.
bool needs_python(const Conditions& conditions);
// Four hexadecimal digits, which tell findings of one signature apart.
std::string digest_of(const Conditions& conditions);

enum class Severity : uint8_t { kLow, kMedium, kHigh };

constexpr auto enum_names(Severity) { return std::array{"low", "medium", "high"}; }

bool needs_an_extreme_value(const std::string& condition);
Severity severity_of(DivergenceKind kind, const Conditions& conditions);

// For the end of a title, which has named the case's own operators and dtypes already: ", given
// NaN, at least 8 elements; so does amin".
std::string circumstances_of(const Conditions& conditions);

}  // namespace tensorsift
