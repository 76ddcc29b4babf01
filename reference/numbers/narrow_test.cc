#include "reference/numbers/narrow.h"

#include <gtest/gtest.h>

#include <random>

#include "reference/numbers/real.h"

namespace tensorsift {
namespace {

Interval some_enclosure(std::mt19937_64& random) {
  const auto end = [&random]() -> Wide {
    constexpr std::array<Wide, 6> kSpecial = {0, -0.0L, 1, kInfinity, -kInfinity, 0x1p-2000L};
    if (random() % 8 == 0) return kSpecial[random() % kSpecial.size()];
    const Wide x = std::ldexp(static_cast<Wide>(static_cast<int64_t>(random())),
                              static_cast<int>(random() % 700) - 413);
    return random() % 2 == 0 ? x : static_cast<float>(x);
  };
  Interval x = Interval::exactly(end());
  if (random() % 2 == 0) x.include(random() % 2 == 0 ? end() : x.low * (1 + 0x1p-20L));
  return x;
}

TEST(QuickPath, EnclosesTheWidePathAndLittleMore) {
  std::mt19937_64 random(1);
  const Arithmetic in{.dtype = DType::kFloat32, .may_use_reciprocal = false};
  for (int i = 0; i < 20'000; ++i) {
    const Interval a = some_enclosure(random), b = some_enclosure(random);
    const Wide operands = std::max(a.magnitude(), b.magnitude());
    for (const auto& [quick, exact, scale] :
         {std::tuple(in(a) + in(b), exact_sum(a, b), operands),
          std::tuple(in(a)*in(b), exact_product(a, b), 0.0L),
          std::tuple(in(a) / in(b), exact_quotient(a, b), 0.0L)}) {
      const Interval wide = rounded_or_not(exact, in.dtype);
      ASSERT_EQ(quick.may_be_nan, wide.may_be_nan) << i;
      if (!wide.has_numbers) continue;
      ASSERT_TRUE(quick.contains(wide.low) && quick.contains(wide.high)) << i;
      if (!wide.is_finite()) continue;
      const Wide slack = std::max(wide.magnitude(), scale) * 0x1p-50L;
      ASSERT_LE(std::max(wide.low - quick.low, quick.high - wide.high), slack) << i;
    }
  }
}

TEST(QuickPath, KeepsAnExactResultAPoint) {
  const Arithmetic in{.dtype = DType::kFloat16};
  EXPECT_TRUE((in(1.5L) * in(-6) + in(0.25L)).is_point());
  EXPECT_TRUE(sqrt(in(6.25L)).is_point());
}

TEST(QuickPath, LeavesWhatADoubleCannotHoldToWide) {
  EXPECT_FALSE(narrowed(Interval::exactly(0x1p-2000L)));
  EXPECT_FALSE(narrowed(Interval::exactly(0x1p2000L)));
  EXPECT_TRUE(narrowed(Interval::anything()));
}

}  // namespace
}  // namespace tensorsift
