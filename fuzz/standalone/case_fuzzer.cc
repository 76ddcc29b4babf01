// Reads damaged stored cases as `replay` does. Each must be refused with a cause, or else survive
// being stored again, evaluated and printed.
#include "fuzz/generate/generator.h"
#include "fuzz/standalone/harness.h"
#include "reference/interpreter/evaluation.h"
#include "reference/language/case_json.h"
#include "reference/language/errors.h"
#include "targets/printing/python_printer.h"

namespace tensorsift {
namespace {

constexpr int kFreshPercent = 5;
// More damage to what is refused already seldom gets further.
constexpr int kFreshPercentIfRefused = 30;

const Dialect& dialect() { return builtin_dialect("engine"); }

}  // namespace

bool test_input(std::string_view input) try {
  const std::optional<Case> test_case = case_in(input);
  if (!test_case) return true;
  const std::string stored = serialize(*test_case);
  if (serialize(parse_case(stored)) != stored) fail("the case changes each time it is stored");
  evaluate(*test_case, dialect());
  print_snippet(*test_case, dialect());
  return true;
} catch (const Unmodelled&) {
  return true;
}

std::string breed_input(std::string_view input, std::string_view other, Choices& choices) {
  static const Profile profile(dialect(), dialect().features);
  if (!choices.percent(case_in(input) ? kFreshPercent : kFreshPercentIfRefused))
    return damage_json(input, other, choices);
  return serialize(generate(profile, choices));
}

}  // namespace tensorsift
