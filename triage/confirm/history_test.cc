#include "triage/confirm/history.h"

#include <gmock/gmock.h>

#include "reference/interpreter/test_builders.h"
#include "triage/confirm/fake_tester.h"

namespace tensorsift {
namespace {

using namespace builders;

Case only(const char* name, Wide x = 4) {
  return case_of({returns(function(name, {"x"}))}, {tensor({x})});
}

// Wrong in `tan`, once the process has run `erf` and `exp`.
FakeTester stateful_framework() {
  return FakeTester({{[](const FakeTester::Use& use) {
    return use.name == "tan" && use.earlier.contains("erf") && use.earlier.contains("exp");
  }}});
}

TEST(History, IsBisectedToTheCasesThatAFailureNeeds) {
  FakeTester tester = stateful_framework();
  std::vector<Case> history(200, only("sin"));
  history[17] = only("erf");
  history[150] = only("exp");
  const Case whole =
      with_earlier_cases(tester, only("tan"), "eager", history, Deadline::max()).value();
  std::vector<std::string> names;
  for (const Application& use : evaluate(whole, tester.dialect()).applications)
    names.push_back(use.name);
  EXPECT_THAT(names, testing::ElementsAre("erf", "exp", "tan"));
}

TEST(History, ThatDoesNotBringTheFailureBackGivesNothing) {
  FakeTester tester = stateful_framework();
  const std::vector<Case> history = {only("sin"), only("erf")};
  EXPECT_FALSE(with_earlier_cases(tester, only("tan"), "eager", history, Deadline::max()));
}

TEST(History, JoinsCasesWhoseNamesAreTheSame) {
  const Dialect& dialect = builtin_dialect("torch");
  const Case first = only("neg", 3);
  const Case second = only("abs", -5);
  EXPECT_EQ(numbers_of(evaluate(side_by_side(first, second), dialect).calls[0].result),
            (Numbers{5, -3}));
  const Evaluation in_turn = evaluate(one_after_the_other(first, second), dialect);
  ASSERT_EQ(in_turn.calls.size(), 2);
  EXPECT_EQ(numbers_of(in_turn.calls[0].result), Numbers{-3});
  EXPECT_EQ(numbers_of(in_turn.calls[1].result), Numbers{5});
}

}  // namespace
}  // namespace tensorsift
