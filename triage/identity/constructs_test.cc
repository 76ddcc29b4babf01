#include "triage/identity/constructs.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "grammar/observations.h"

namespace tensorsift {
namespace {

using testing::Contains;
using testing::Not;
using testing::StartsWith;

class ConstructConditions : public testing::Test {
 protected:
  Node named(const std::string& label, const char* element = "int") const {
    const auto form = std::ranges::find_if(
        grammar.templates(), [&](const Template& other) { return other.construct.label == label; });
    return grammar.with_plain_operands({&*form, element});
  }

  // Under a tracer that is wrong wherever a node is as `is_wrong` says.
  Conditions of(const Node& observation, const std::function<bool(const Node&)>& is_wrong) const {
    Case test_case = empty_python_case();
    add_observation(test_case, observation);
    const Check check = [&](const Case& variant, const Evaluation&) {
      bool fails = false;
      walk_code(variant, [&](const Node& node) { fails |= node.construct && is_wrong(node); });
      return fails ? CheckResult::fail(divergence) : CheckResult::pass();
    };
    const Oracle oracle(dialect, [](const Case&, const EvaluationHooks&) { return Evaluation{}; });
    return find_construct_conditions({test_case, divergence, oracle, check}, Deadline::max());
  }

  const Dialect& dialect = builtin_dialect("torch");
  const Grammar& grammar = grammar_of(dialect);
  Divergence divergence{.details = {{kWayDetail, "value"}}};
};

TEST_F(ConstructConditions, AlternativesOfALineThatFailTooAreListed) {
  const auto strips = [](const Node& node) { return node.construct->label.ends_with("strip()"); };
  EXPECT_THAT(of(named("<str>.strip()"), strips),
              Contains("construct: <str>.strip() or <str>.lstrip() or <str>.rstrip()"));
}

TEST_F(ConstructConditions, AConsumerIsNoConditionIfAnyWillDo) {
  Node consumer = named("abs(<int>)");
  consumer.children[0] = named("Count(<small>)");
  const auto counts = [](const Node& node) { return node.construct->label == "Count(<small>)"; };
  EXPECT_EQ(of(consumer, counts),
            (Conditions{"construct: Count(<small>)", "differs by: value or type"}));
}

TEST_F(ConstructConditions, APlaceThatIsWrongForOneTypeDoesNotCoverTheOthers) {
  const Node place = named("an argument", "generator");
  const auto is_a_place = [](const Node& node) { return node.construct->label == "an argument"; };
  EXPECT_THAT(of(place, is_a_place), Not(Contains(StartsWith("holds"))));
  EXPECT_THAT(
      of(place,
         [&](const Node& node) { return is_a_place(node) && node.construct->type == "generator"; }),
      Contains("holds: generator"));
}

TEST_F(ConstructConditions, AWrongMessageIsKnownByItsClassAndBothTexts) {
  divergence = {.expected = "error IndexError('tuple index out of range')",
                .actual = "error IndexError('list index out of range')",
                .details = {{kWayDetail, "error text"}}};
  EXPECT_THAT(
      of(named("abs(<int>)"), [](const Node&) { return true; }),
      Contains("says: IndexError 'list index out of range' for 'tuple index out of range'"));
}

}  // namespace
}  // namespace tensorsift
