#include "fuzz/generate/declines.h"

#include <gtest/gtest.h>

#include <memory>

namespace tensorsift {
namespace {

TEST(Declines, BlamesWhatHasNeverRun) {
  const auto declines = std::make_unique<Declines>();
  for (int i = 0; i < 20; ++i) declines->note({1, 2}, false);
  declines->note({1, 3}, true);
  EXPECT_FALSE(declines->is_avoided(3));
  EXPECT_TRUE(declines->is_doubtful({2, 3}));
  declines->note({2, 3}, true);
  EXPECT_TRUE(declines->is_avoided(3));
  EXPECT_FALSE(declines->is_avoided(1));

  for (int i = 0; i < 5; ++i) declines->note({3, 4}, true);
  EXPECT_FALSE(declines->is_avoided(4));
  EXPECT_EQ(declines->count(3), 7);
  declines->note({3}, false);
  EXPECT_FALSE(declines->is_avoided(3));
}

}  // namespace
}  // namespace tensorsift
