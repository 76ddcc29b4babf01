#include "triage/store/version_range.h"

#include <gtest/gtest.h>

#include "base/user_error.h"

namespace tensorsift {
namespace {

TEST(VersionRange, ComparesNumbersAndNotText) {
  EXPECT_TRUE(is_in_range("2.9.1", "<2.14"));
  EXPECT_FALSE(is_in_range("2.14.0", "<2.14"));
  EXPECT_TRUE(is_in_range("2.14.0", "<=2.14"));
  EXPECT_TRUE(is_in_range("2.14.1", "> 2.14"));
  EXPECT_TRUE(is_in_range("2.14", "2.14.0"));
  EXPECT_FALSE(is_in_range("2.14.1", "2.14"));
}

TEST(VersionRange, AStarStandsForTheRest) {
  EXPECT_TRUE(is_in_range("2.14.1+cpu", "2.14.*"));
  EXPECT_FALSE(is_in_range("2.140.1", "2.14.*"));
  EXPECT_FALSE(is_in_range("2.14.1", "!=2.14.*"));
}

TEST(VersionRange, EveryClauseMustHold) {
  EXPECT_TRUE(is_in_range("2.14.1", ">=2.13, <2.15"));
  EXPECT_FALSE(is_in_range("2.15.0.dev3", ">=2.13, <2.15"));
  EXPECT_FALSE(is_in_range("embedded", "!=1"));
}

TEST(VersionRange, RefusesWhatIsNone) {
  for (const char* range : {"", "new", "2.", "~=2.1", "2.1,", "2.*.1", "<"})
    EXPECT_THROW(is_in_range("2.1", range), UserError) << range;
}

TEST(VersionRange, FindsTheVersionInADescription) {
  EXPECT_EQ(version_in("my lib 2.14.1+cpu (numpy 2.4.6, python 3.11.7)"), "2.14.1+cpu");
}

}  // namespace
}  // namespace tensorsift
