#include "reference/numbers/philox.h"

#include <gtest/gtest.h>

#include "reference/interpreter/test_builders.h"
#include "reference/judge/judge.h"

namespace tensorsift {
namespace {

using Block = std::array<uint32_t, 4>;

// The three philox4x32-10 lines of Random123's kat_vectors.
TEST(Philox, GivesTheKnownAnswers) {
  EXPECT_EQ(philox({}, {}), (Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}),
            (Block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
            (Block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Philox, ABlockHoldsTwoWords) {
  EXPECT_EQ(Stream{}.word(0), 0xe169c58d6627e8d5);
  EXPECT_EQ(Stream{}.word(1), 0x9b00dbd8bc57ac4c);
}

TEST(Judge, AnUnknownGeneratorMustStayInRangeAndRepeatEager) {
  using namespace builders;
  const Dialect& dialect = builtin_dialect("paddle2");
  const Node draw = function("randint", {0, 5, Value::integers({1}), 0, Value::of(DType::kInt64)});
  const Evaluation expected = evaluate(case_of({returns(draw)}, {1}), dialect);
  const auto diverges = [&](Wide eager, Wide actual) {
    const auto giving = [](Wide number) {
      return std::vector<CallRecord>{
          {.result = tensor({number}, DType::kInt64), .arguments = {Value::integer(1)}}};
    };
    return judge(expected, giving(eager), giving(actual), {dialect, dialect.features})
        .divergence.has_value();
  };
  EXPECT_FALSE(diverges(3, 3));
  EXPECT_TRUE(diverges(3, 4));
  EXPECT_TRUE(diverges(5, 5));
}

}  // namespace
}  // namespace tensorsift
