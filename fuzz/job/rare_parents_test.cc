#include "fuzz/job/rare_parents.h"

#include <gtest/gtest.h>

namespace tensorsift {
namespace {

Case case_with_operators(size_t count) {
  return {.body = {count, Node{Node::Kind::kApply, "neg"}}, .calls = {{}}};
}

TEST(RareParents, PassOverWhatOneOperatorReaches) {
  RareParents parents;
  SeededChoices choices(1);
  parents.note(case_with_operators(3), std::array{1U});
  ASSERT_NE(parents.pick(choices), nullptr);
  parents.note(case_with_operators(1), std::array{1U});
  EXPECT_EQ(parents.pick(choices), nullptr);
}

TEST(RareParents, AreTheShortCasesOfTheRarestEdges) {
  RareParents parents;
  SeededChoices choices(1);
  for (int i = 0; i < 200; ++i) parents.note(case_with_operators(2), std::array{1U});
  for (const int length : {9, 6, 8}) parents.note(case_with_operators(length), std::array{1U, 2U});
  EXPECT_EQ(parents.pick(choices)->statement_count(), 6);
}

}  // namespace
}  // namespace tensorsift
