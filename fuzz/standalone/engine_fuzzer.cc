// Judges op programs on the engine's eager, legacy and ir stages. An input is a stored case, so
// `tensorsift replay` and `minimize` take the crash files. TENSORSIFT_FAULT plants a fault.
#include "base/user_error.h"
#include "fuzz/generate/data.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/mutator.h"
#include "fuzz/standalone/harness.h"
#include "reference/judge/judge.h"
#include "reference/language/case_json.h"
#include "targets/native/native_engine.h"

namespace tensorsift {
namespace {

// Mutants share most operators with their parent, so with more of them rare ones are met later.
constexpr int kFreshPercent = 70;
constexpr int kSinglePercent = 40;

Profile start_engine() try {
  const char* fault = std::getenv("TENSORSIFT_FAULT");
  set_engine_fault(fault != nullptr ? fault : "");
  const Dialect& dialect = builtin_dialect("engine");
  return {dialect, dialect.features_of("ir")};
} catch (const UserError& error) {
  std::fprintf(stderr, "tensorsift: TENSORSIFT_FAULT: %s\n", error.what());
  std::_Exit(2);
}

const Profile& profile() {
  static const Profile started = start_engine();
  return started;
}

std::optional<Case> program_in(std::string_view input) {
  std::optional<Case> test_case = case_in(input);
  return test_case && test_case->is_program() ? std::move(test_case) : std::nullopt;
}

Case fresh_program(Choices& choices) {
  if (choices.percent(kSinglePercent)) {
    const Operator& row = *choices.pick(profile().operators);
    const DType dtype = draw_dtype(choices, profile().dialect.support(row)->dtypes);
    if (auto single = generate_single(profile(), choices, row, dtype)) return *std::move(single);
  }
  return generate(profile(), choices);
}

}  // namespace

bool test_input(std::string_view input) {
  const Dialect& dialect = profile().dialect;
  const std::optional<Case> program = program_in(input);
  const auto expected = program ? try_evaluate(*program, dialect) : std::nullopt;
  if (!expected || !profile().features.covers(expected->used)) return false;

  const std::vector<CallRecord> eager = run_natively(*program, "eager", Steps::kHidden);
  const auto check = [&](const std::string& stage, const std::vector<CallRecord>& actual) {
    const auto wrong =
        judge(*expected, eager, actual, {dialect, dialect.features_of(stage)}).divergence;
    if (!wrong) return;
    fail("engine:" + stage + " diverges (" + name_of(wrong->kind) + "): expected " +
         wrong->expected + ", got " + wrong->actual + "\n\n" + print_snippet(*program, dialect));
  };
  check("eager", eager);
  for (const char* stage : {"legacy", "ir"})
    check(stage, run_natively(*program, stage, Steps::kHidden));
  return true;
}

std::string breed_input(std::string_view input, std::string_view other, Choices& choices) {
  const auto parent = choices.percent(kFreshPercent) ? std::nullopt : program_in(input);
  if (!parent) return serialize(fresh_program(choices));
  const std::optional<Case> partner = program_in(other);
  return serialize(partner ? cross(*parent, *partner, profile(), choices)
                           : mutate(*parent, profile(), choices));
}

}  // namespace tensorsift
