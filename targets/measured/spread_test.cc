#include "targets/measured/spread.h"

#include <gtest/gtest.h>

#include "reference/interpreter/test_builders.h"
#include "reference/language/element_bytes.h"

namespace tensorsift {
namespace {

Array compact(const builders::Numbers& numbers, DType dtype = DType::kFloat32) {
  const Array array = *builders::tensor(numbers, dtype).array;
  return compact_array(to_bytes(array), dtype, array.shape, Container::kTensor);
}

TEST(Spread, OfAProgramThatNeverRoundsIsEagersValueAlone) {
  const Array eager = compact({1});
  EXPECT_TRUE(spread_of({eager}, {.rounds = false}).allowed(eager, 0).is_point());
}

TEST(Spread, LetsASubnormalBeZeroOnlyWhereTheDialectDoes) {
  const Array eager = compact({0x1p-140L});
  EXPECT_FALSE(spread_of({eager}, {.rounds = false}).allowed(eager, 0).contains(0));
  EXPECT_TRUE(spread_of({eager}, {.rounds = false, .flushes = true}).allowed(eager, 0).contains(0));
}

TEST(Spread, OfASmallNumberDoesNotGrowWithALargeOneBesideIt) {
  const Array eager = compact({1e20L, 1});
  const Array moved = compact({1.000001e20L, 1.000001L});
  const Spread spread = spread_of({eager, {&moved}}, {.precision = 24});
  EXPECT_TRUE(spread.allowed(eager, 1).contains(1.000002L));
  EXPECT_FALSE(spread.allowed(eager, 1).contains(1.001L));
}

TEST(Spread, OfASmallGradientIsThatOfATypicalOne) {
  const Array eager = compact({1, 1, 0x1p-9L});
  const Array moved = compact({1 + 0x1p-18L, 1 - 0x1p-18L, 0x1p-9L + 0x1p-32L});
  Samples samples{eager, {&moved}};
  const ProgramTraits traits{.mixes = true, .precision = 24};
  EXPECT_FALSE(spread_of(samples, traits).allowed(eager, 2).contains(0x1p-9L + 1e-5L));
  samples.is_gradient = true;
  EXPECT_TRUE(spread_of(samples, traits).allowed(eager, 2).contains(0x1p-9L + 1e-5L));
  EXPECT_FALSE(spread_of(samples, traits).allowed(eager, 2).contains(0x1p-9L + 1e-4L));
}

TEST(Spread, OfAGradientThatCancelsIsThatOfItsTerms) {
  const Array eager = compact({0x1p-28L, -0x1p-27L});
  Samples samples{eager, {&eager}};
  EXPECT_FALSE(spread_of(samples, {.precision = 24}).allowed(eager, 0).contains(-1e-7L));
  samples.is_gradient = true;
  EXPECT_TRUE(spread_of(samples, {.precision = 24}).allowed(eager, 0).contains(-1e-7L));
  EXPECT_FALSE(spread_of(samples, {.precision = 24}).allowed(eager, 0).contains(1e-5L));
}

TEST(Spread, OfAGradientGrowsWithTheTermsOfItsSum) {
  const Array eager = compact({1});
  Samples samples{eager, {&eager}};
  samples.is_gradient = true;
  const auto allows = [&](int64_t terms, Wide x) {
    const Spread spread = spread_of(samples, {.precision = 24, .most_elements = terms});
    return spread.allowed(eager, 0).contains(x);
  };
  EXPECT_FALSE(allows(100, 1.00002L));
  EXPECT_TRUE(allows(15000, 1.00002L));
  EXPECT_FALSE(allows(15000, 1.001L));
}

TEST(Spread, KeepsTheSignOfAZeroThatNoOperationLeavesOpen) {
  const Array eager = compact({0});
  EXPECT_FALSE(spread_of({eager, {&eager}}, {}).allowed(eager, 0).contains(-0.0L));
  EXPECT_TRUE(
      spread_of({eager, {&eager}}, {.either_zero = true}).allowed(eager, 0).contains(-0.0L));
}

TEST(Spread, OfIntegersDoubtsAsManyAsAreSeenToTurnOnRounding) {
  const Array eager = compact({3, 0x1p62L + 1}, DType::kInt64);
  const Array moved = compact({4, 0x1p62L + 1}, DType::kInt64);
  const Spread spread = spread_of({eager, {&moved}}, {});
  EXPECT_TRUE(spread.allowed(eager, 0).contains(4));
  EXPECT_FALSE(spread.allowed(eager, 1).contains(0x1p62L));
  EXPECT_EQ(spread.doubtful_numbers, 1);
}

}  // namespace
}  // namespace tensorsift
