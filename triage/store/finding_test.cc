#include "triage/store/finding.h"

#include <gtest/gtest.h>

namespace tensorsift {
namespace {

bool is_a_variant(const Conditions& earlier, const Conditions& later) {
  Finding first{.id = "first", .kind = DivergenceKind::kValue, .stage = "torch:dynamo"};
  Finding second = first;
  second.id = "second";
  first.conditions = earlier;
  second.conditions = later;
  return cause_among(std::array{first}, second) == "first";
}

TEST(GrammarVariants, UsesOfOneValueInOnePlaceAreOneCause) {
  const Conditions raised = {"construct: an argument or a global", "holds: exception",
                             "construct: raise", "differs by: error type"};
  EXPECT_TRUE(is_a_variant(raised, {"construct: a global", "holds: exception", "construct: throw",
                                    "differs by: value or type"}));
  EXPECT_FALSE(is_a_variant(raised, {"construct: a global", "holds: list", "construct: raise"}));
  EXPECT_FALSE(is_a_variant(raised, {"construct: a change", "holds: exception", "construct: str"}));
}

TEST(GrammarVariants, OneMustShareAllItsConditionsWithTheOther) {
  const Conditions call = {"construct: f(**a) or f(b=1, **a)", "construct: partial",
                           "differs by: missing error"};
  EXPECT_TRUE(is_a_variant(call, {"construct: f(b=1, **a)", "differs by: missing error"}));
  EXPECT_FALSE(is_a_variant(call, {"construct: f(b=1, **a)", "differs by: type"}));
  EXPECT_FALSE(
      is_a_variant(call, {"construct: repr", "construct: partial", "differs by: missing error"}));
}

TEST(GrammarVariants, OneWrongMessageIsOneCause) {
  const Conditions wrong = {"says: TypeError 'too many' for 'takes N'"};
  EXPECT_TRUE(is_a_variant(wrong, {"says: TypeError 'too many' for 'unexpected keyword'"}));
  EXPECT_FALSE(is_a_variant(wrong, {"says: TypeError 'too few' for 'takes N'"}));
}

}  // namespace
}  // namespace tensorsift
