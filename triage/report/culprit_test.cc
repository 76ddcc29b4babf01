#include "triage/report/culprit.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace tensorsift {
namespace {

std::vector<std::string> five_passes() { return {"a", "b", "c", "d", "e"}; }

RunWithout failing_unless_off(const std::vector<std::string>& faulty) {
  return [faulty](std::span<const std::string> disabled) {
    const bool is_cured = std::ranges::all_of(
        faulty, [&](const std::string& name) { return std::ranges::count(disabled, name) > 0; });
    return is_cured ? CheckResult::pass() : CheckResult::fail({});
  };
}

TEST(Culprit, IsFoundInEachPlace) {
  for (const std::string& name : five_passes())
    EXPECT_EQ(bisect_applied(five_passes(), failing_unless_off({name})), name);
}

TEST(Culprit, IsNoneIfNoSingleOneCures) {
  EXPECT_EQ(bisect_applied(five_passes(), failing_unless_off({"elsewhere"})), "");
  EXPECT_EQ(bisect_applied(five_passes(), failing_unless_off({"b", "d"})), "");
  EXPECT_EQ(bisect_applied({}, failing_unless_off({"a"})), "");
}

TEST(Culprit, IsNotNamedOnRunsThatShowNothing) {
  EXPECT_EQ(bisect_applied(five_passes(), [](auto) { return CheckResult::unknown("refused"); }),
            "");
}

}  // namespace
}  // namespace tensorsift
