#include "triage/investigation.h"

#include <gmock/gmock.h>

#include "reference/interpreter/test_builders.h"
#include "triage/confirm/fake_tester.h"
#include "triage/identity/traits.h"

namespace tensorsift {
namespace {

using namespace builders;
using testing::Contains;
using testing::ElementsAre;
using testing::Not;
using Outcome = HitOutcome::Kind;
using Use = FakeTester::Use;

FakeTester::Bug wrong(const char* name, const char* stage = "eager") {
  return {[=](const Use& use) { return use.name == name; }, stage};
}

FakeTester::Bug wrong_at_negative_zero(const char* name) {
  return {[=](const Use& use) {
    return use.name == name && use.result == 0 && std::signbit(use.result);
  }};
}

// Returns each operator's result for twice the argument.
Case program_with(std::initializer_list<const char*> names, const Numbers& numbers = {0.25, 0.5}) {
  Node results{Kind::kTuple};
  for (const char* name : names) results.children.push_back(function(name, {"y"}));
  return case_of({assign("y", op("mul", {"x", 2})), returns(results)}, {tensor(numbers)});
}

class Investigating : public testing::Test {
 protected:
  HitOutcome outcome_of(FakeTester& tester, const Case& test_case,
                        Deadline deadline = Deadline::max()) {
    return outcome_of(tester, Hit{test_case}, deadline);
  }

  HitOutcome outcome_of(FakeTester& tester, const Hit& hit, Deadline deadline = Deadline::max()) {
    const auto case_of = [this](const Finding& finding) { return cases_.at(finding.id); };
    return investigate(tester, hit, {accepted_, case_of, "this run"}, deadline);
  }

  Finding& accept(const FakeTester::Bug& bug, const Case& test_case) {
    FakeTester tester({bug});
    const HitOutcome outcome = outcome_of(tester, test_case);
    cases_[outcome.finding.id] = outcome.reduced.value().test_case.value();
    accepted_.emplace_back(outcome.finding).state = FindingState::kKnown;
    return accepted_.back();
  }

 private:
  std::vector<Finding> accepted_;
  std::map<std::string, Case> cases_;
};

TEST_F(Investigating, AHitThatNeverFailsAgainLeavesItUnconfirmed) {
  FakeTester sound({});
  EXPECT_EQ(outcome_of(sound, program_with({"tan"})).kind, Outcome::kUnconfirmed);
}

TEST_F(Investigating, ANewBugGivesItsSmallestCaseAndItsConditions) {
  FakeTester tester({wrong_at_negative_zero("tan")});
  const HitOutcome outcome = outcome_of(tester, program_with({"exp", "tan"}, {3, -0.0L}));
  ASSERT_EQ(outcome.kind, Outcome::kFinding);
  EXPECT_EQ(outcome.finding.statements, 1);
  EXPECT_EQ(outcome.finding.severity(), Severity::kLow);
  EXPECT_THAT(outcome.finding.title, testing::EndsWith("given -0.0"));
}

TEST_F(Investigating, ARepeatTakesAFewRuns) {
  const std::string id = accept(wrong("tan"), program_with({"tan"})).id;
  FakeTester tester({wrong("tan")});
  const HitOutcome outcome = outcome_of(tester, program_with({"exp", "tan", "cos"}));
  EXPECT_EQ(outcome.kind, Outcome::kRepeat);
  EXPECT_EQ(outcome.finding.id, id);
  EXPECT_FALSE(outcome.rest);
  EXPECT_LE(tester.runs, 3);
}

TEST_F(Investigating, AnAcceptedBugDoesNotHideAnotherInTheSameCase) {
  accept(wrong("tan"), program_with({"tan"}));
  FakeTester tester({wrong("tan"), wrong("erf")});
  const HitOutcome outcome = outcome_of(tester, program_with({"tan", "erf"}));
  ASSERT_EQ(outcome.kind, Outcome::kFinding);
  EXPECT_THAT(outcome.finding.conditions.value(), Contains(testing::StartsWith("operator: erf")));
}

TEST_F(Investigating, ARepeatLeavesTheLaterStagesOfItsCaseToBeJudged) {
  accept(wrong("tan"), program_with({"tan"}));
  FakeTester tester({wrong("tan"), wrong("erf", "compiled")});
  const HitOutcome outcome = outcome_of(tester, program_with({"tan", "erf"}));
  EXPECT_EQ(outcome.kind, Outcome::kRepeat);
  EXPECT_EQ(outcome.rest.value().failure.value().stage, "compiled");
}

TEST_F(Investigating, AChainOfRestsEndsByItsOwnLength) {
  accept(wrong("tan"), program_with({"tan"}));
  FakeTester tester({wrong("tan"), wrong("erf", "compiled")});
  Hit hit{program_with({"tan", "erf"}), std::nullopt, 0, "", 7};
  const Hit rest = hit_from_json(to_json(outcome_of(tester, hit).rest.value()));
  EXPECT_EQ(rest.removals, 8);
  hit.removals = rest.removals;
  EXPECT_FALSE(outcome_of(tester, hit).rest);
}

TEST_F(Investigating, AFailureThatComesToLightInARepeatIsAHit) {
  accept(wrong_at_negative_zero("tan"), program_with({"tan"}, {-0.0L}));
  FakeTester::Bug sharing = wrong("tan");
  sharing.kind = DivergenceKind::kAlias;
  FakeTester tester({wrong_at_negative_zero("tan"), sharing});
  const HitOutcome outcome =
      outcome_of(tester, case_of({returns(function("tan", {"x"}))}, {tensor({4, -0.0L})}));
  EXPECT_EQ(outcome.rest.value().failure.value().divergence.kind, DivergenceKind::kAlias);
}

TEST(Findings, OfTheLastDigitsDoNotExplainAGrossError) {
  const Finding slight{.conditions = Conditions{"Python: for", kWithinTolerance}};
  const Finding gross{.conditions = Conditions{"Python: for"}};
  EXPECT_FALSE(explains(slight, gross));
  EXPECT_TRUE(explains(gross, slight));
}

TEST(Findings, InATracerDoNotCoverWhatNeedsAnotherConstruct) {
  const Finding stale{.conditions = Conditions{"graph break: tensor data", "later call"}};
  Finding other = stale;
  other.conditions.value().insert("value: zero");
  EXPECT_TRUE(covers(stale, other));
  other.conditions.value().insert("Python: if");
  EXPECT_FALSE(explains(stale, other));
}

TEST(Findings, OfWrongSharingCoverAWrongValueOnlyAfterAWrite) {
  const Finding sharing{.kind = DivergenceKind::kAlias,
                        .conditions = Conditions{"operator: flatten"}};
  Finding value{.conditions = sharing.conditions};
  EXPECT_FALSE(covers(sharing, value));
  value.conditions.value().insert(kWrite);
  value.statements = 1;
  EXPECT_FALSE(covers(sharing, value));
  value.statements = 2;
  EXPECT_TRUE(covers(sharing, value));
  EXPECT_THAT(conditions_for(sharing, value), Contains(kWrite));
}

TEST_F(Investigating, AnotherKindOfFailureIsNoRepeat) {
  accept(wrong("tan"), program_with({"tan"}));
  FakeTester::Bug crash = wrong("tan");
  crash.kind = DivergenceKind::kCrash;
  FakeTester tester({crash});
  EXPECT_EQ(outcome_of(tester, program_with({"tan"})).kind, Outcome::kFinding);
}

TEST_F(Investigating, MinimizingDoesNotSlipIntoAnAcceptedBug) {
  accept(wrong("neg"), program_with({"neg"}));
  FakeTester tester({wrong("neg"), wrong("erf")});
  const HitOutcome outcome = outcome_of(tester, program_with({"erf"}));
  ASSERT_EQ(outcome.kind, Outcome::kFinding);
  EXPECT_THAT(outcome.finding.title, testing::StartsWith("erf"));
}

TEST_F(Investigating, DerivesTheConditionsOfAnOlderFinding) {
  Finding& older = accept(wrong("tan"), program_with({"tan"}));
  const Conditions conditions = std::exchange(older.conditions, std::nullopt).value();
  FakeTester tester({wrong("tan")});
  const HitOutcome outcome = outcome_of(tester, program_with({"tan"}));
  EXPECT_EQ(outcome.kind, Outcome::kRepeat);
  EXPECT_THAT(outcome.derived_conditions, ElementsAre(testing::Pair(older.id, conditions)));
}

TEST_F(Investigating, WithoutTimeGivesAFindingThatCoversNoOther) {
  FakeTester tester({wrong("tan")});
  const Case hit = program_with({"exp", "tan"});
  const Finding hurried = outcome_of(tester, hit, Deadline::min()).finding;
  const Finding whole = outcome_of(tester, hit).finding;
  EXPECT_THAT(hurried.conditions.value(), Contains(kNotMinimized));
  EXPECT_THAT(whole.conditions.value(), Not(Contains(kNotMinimized)));
  EXPECT_FALSE(covers(hurried, whole));
  EXPECT_FALSE(implies(hurried.conditions.value(), whole.conditions.value()));
}

TEST_F(Investigating, ABugThatComesAndGoesIsStillMinimized) {
  int uses = 0;
  FakeTester tester({{[&](const Use& use) { return use.name == "tan" && ++uses % 5 == 0; }}});
  const HitOutcome outcome = outcome_of(tester, program_with({"exp", "tan"}, {0.25}));
  ASSERT_EQ(outcome.kind, Outcome::kFinding);
  EXPECT_FALSE(outcome.is_steady);
  EXPECT_EQ(outcome.finding.statements, 1);
}

}  // namespace
}  // namespace tensorsift
