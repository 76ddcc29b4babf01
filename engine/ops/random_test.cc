#include "engine/ops/random.h"

#include <gtest/gtest.h>

namespace tensorsift::engine {
namespace {

// The three philox4x32-10 lines of Random123's kat_vectors.
TEST(Philox, GivesTheKnownAnswers) {
  EXPECT_EQ(philox({}, 0), (PhiloxBlock{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox({~0U, ~0U, ~0U, ~0U}, ~uint64_t{0}),
            (PhiloxBlock{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (PhiloxBlock{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Philox, OnlySeedZeroAdvancesTheGlobalGenerator) {
  seed(0);
  const std::vector<uint64_t> own = draw_words(7, 3);
  EXPECT_EQ(draw_words(0, 2), (std::vector<uint64_t>{0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c}));
  EXPECT_NE(draw_words(0, 1)[0], 0xe169c58d6627e8d5);
  EXPECT_EQ(draw_words(7, 3), own);
}

TEST(Philox, ExponentialsAreWithinTwoUlpOfTheLogarithm) {
  for (const uint64_t word : draw_words(3, 20000)) {
    const double small = std::ldexp(word >> (11 + word % 53), -53);
    for (const double fraction : {unit_fraction(word, 53), small, 1 - 0x1p-53 - small}) {
      const long double exact = -std::log1p(-static_cast<long double>(fraction));
      const double ulp = std::nextafter(static_cast<double>(exact), INFINITY) - double(exact);
      ASSERT_LE(std::abs(unit_exponential(fraction) - exact), 2 * ulp) << fraction;
    }
  }
}

}  // namespace
}  // namespace tensorsift::engine
