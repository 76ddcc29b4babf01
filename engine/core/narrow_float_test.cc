#include "engine/core/narrow_float.h"

#include <gtest/gtest.h>

#include <bit>

namespace tensorsift::engine {
namespace {

template <typename Narrow>
void expect_every_value_round_trips() {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const double value = std::bit_cast<Narrow>(static_cast<uint16_t>(bits)).widen();
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(Narrow(value).widen()));
    } else {
      ASSERT_EQ(std::bit_cast<uint16_t>(Narrow(value)), bits);
    }
  }
}

TEST(NarrowFloat, EveryValueRoundTrips) {
  expect_every_value_round_trips<Float16>();
  expect_every_value_round_trips<BFloat16>();
}

TEST(NarrowFloat, RoundsToNearestEven) {
  EXPECT_EQ(Float16(2049.0).widen(), 2048);
  EXPECT_EQ(Float16(2051.0).widen(), 2052);
  EXPECT_EQ(Float16(65519.0).widen(), 65504);
  EXPECT_TRUE(std::isinf(Float16(65520.0).widen()));
  EXPECT_EQ(Float16(0x1p-25).widen(), 0);
  EXPECT_EQ(Float16(0x1.1p-25).widen(), 0x1p-24);
}

TEST(NarrowFloat, RoundsOnlyOnce) {
  EXPECT_EQ(Float16(2049 + 0x1p-30).widen(), 2050);
  const int64_t just_above_a_tie = (int64_t{257} << 54) + 1;
  EXPECT_EQ(BFloat16(just_above_a_tie).widen(), 258 * 0x1p54);
  EXPECT_EQ(BFloat16(-just_above_a_tie).widen(), -258 * 0x1p54);
}

}  // namespace
}  // namespace tensorsift::engine
