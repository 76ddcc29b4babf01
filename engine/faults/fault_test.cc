#include <gtest/gtest.h>

#include "engine/core/error.h"
#include "engine/faults/kernels.h"

namespace tensorsift::engine::faults {
namespace {

TEST(Faults, SeveralAreSwitchedOnTogetherOrNotAtAll) {
  set_fault("sum-skips-tail,variance-cancels");
  EXPECT_TRUE(kSumSkipsTail.is_on() && kVarianceCancels.is_on());
  EXPECT_THROW(set_fault("gcd-of-lowest-hangs,no-such-fault"), Error);
  EXPECT_THROW(set_fault("gcd-of-lowest-hangs,"), Error);
  EXPECT_TRUE(kSumSkipsTail.is_on() && !kGcdOfLowestHangs.is_on());
  set_fault("");
  EXPECT_FALSE(kSumSkipsTail.is_on() || kVarianceCancels.is_on());
}

}  // namespace
}  // namespace tensorsift::engine::faults
