#include "reference/numbers/dtype.h"

#include <gtest/gtest.h>

#include "reference/language/element_bytes.h"

namespace tensorsift {
namespace {

Wide number_with_bits(uint16_t bits, DType dtype) {
  return from_bytes({reinterpret_cast<const char*>(&bits), sizeof(bits)}, dtype, {})[0]
      .real.point();
}

TEST(RoundTo, GivesTheNearestSixteenBitFloatWithTiesToEven) {
  for (DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    Wide gap = 0;
    for (uint16_t bits = 0; std::isfinite(number_with_bits(bits, dtype)); ++bits) {
      const Wide low = number_with_bits(bits, dtype);
      const Wide high = number_with_bits(bits + 1, dtype);
      if (std::isfinite(high)) gap = high - low;
      const Wide tie = low + gap / 2;
      for (const Wide sign : {1, -1}) {
        ASSERT_EQ(round_to(sign * low, dtype), sign * low);
        ASSERT_EQ(round_to(sign * std::nextafter(tie, 0.0L), dtype), sign * low);
        ASSERT_EQ(round_to(sign * tie, dtype), sign * (bits % 2 == 0 ? low : high));
        ASSERT_EQ(round_to(sign * std::nextafter(tie, kInfinity), dtype), sign * high);
        ASSERT_EQ(round_to(sign * std::nextafter(low + gap, 0.0L), dtype), sign * high);
      }
    }
    EXPECT_TRUE(std::signbit(round_to(-1e-4000L, dtype)));
    EXPECT_FALSE(std::signbit(round_to(1e-4000L, dtype)));
    EXPECT_EQ(round_to(-1e4000L, dtype), -kInfinity);
  }
}

}  // namespace
}  // namespace tensorsift
