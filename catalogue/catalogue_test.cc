#include "catalogue/catalogue.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/user_error.h"
#include "catalogue/notation.h"

namespace tensorsift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Catalogue, GathersTheRowsOfAName) {
  const Catalogue catalogue(
      "# A comment.\r\n"
      "np.sin: np.sin(<any *>)  \r\n"
      "motif.square:\r\n"
      "\t$a = <any A>\r\n"
      "\r\n"
      "\t$a * $a\r\n"
      "np.sin: np.sin(<any>)");
  ASSERT_EQ(catalogue.entries().size(), 2);
  EXPECT_THAT(catalogue.find("motif.square")->rows, ElementsAre("$a = <any A>; $a * $a"));
  EXPECT_THAT(catalogue.find("np.sin")->rows, ElementsAre("np.sin(<any *>)", "np.sin(<any>)"));
  EXPECT_EQ(catalogue.find("np.cos"), nullptr);
}

TEST(Catalogue, ANameWeighsByItsRowsUnlessItsWeightsAreGiven) {
  const Catalogue catalogue("a.one: 1\na.two: 1\na.two: 2\na.given: 1\nweigh a.given 7 0");
  EXPECT_EQ(catalogue.find("a.two")->weights[0], 2 * catalogue.find("a.one")->weights[0]);
  EXPECT_THAT(catalogue.find("a.given")->weights, ElementsAre(7, 0));
}

TEST(Catalogue, GivesTheDefinitionsThatCodeNeedsInTheirOrder) {
  const Catalogue catalogue(
      "import math\n"
      "import os.path as unused\n"
      "@cache\n"
      "def half(a):\n"
      "    return a * math.sin(1)\n"
      "@half.register\n"
      "def _(a):\n"
      "    pass\n");
  EXPECT_THAT(catalogue.definitions_for("half(x0.unused)"),
              ElementsAre("import math", HasSubstr("@half.register")));
}

TEST(Catalogue, QuotesTheLineThatIsWrongAndSaysWhy) {
  for (const auto& [line, why] : {std::pair("a.b: f(<some A>)", "unknown kind of tensor 'some'"),
                                  {"a.b: f(<index A>)", "an index without its bound"},
                                  {"a.b: f(<any:N A>)", "a bound on what is no index"},
                                  {"a.b: f(<any a>)", "the bad size 'a'"},
                                  {"a.b: f(<any *,*>)", "* twice"},
                                  {"a.b: f([|1|2)", "not closed"},
                                  {"a.b: f(<any A99999999999999999999>)", "the bad size"},
                                  {"sin: f(<any>)", "no row and no definition"}}) {
    EXPECT_THAT([text = line] { Catalogue{text}; },
                ThrowsMessage<UserError>(testing::AllOf(HasSubstr(line), HasSubstr(why))));
  }
}

TEST(Notation, MakesEachChoice) {
  const char* row = "f([|a|b|][||, c=1|])";
  EXPECT_EQ(with_choices_made(row, [](size_t) { return 0; }), "f(a)");
  EXPECT_EQ(with_choices_made(row, [](size_t count) { return count - 1; }), "f(b, c=1)");
}

TEST(Notation, TellsATensorFromAComparison) {
  const std::vector<TensorHole> holes = holes_in("<index:N B,*> < 2 > <any>");
  ASSERT_EQ(holes.size(), 2);
  EXPECT_EQ(holes[0].bound, "N");
  EXPECT_THAT(holes[0].sizes, ElementsAre("B", "*"));
  EXPECT_TRUE(holes[1].sizes.empty());
}

TEST(Notation, ComputesSizesAsPythonDoes) {
  const Sizes sizes = {{"A", 7}, {"S5", 2}};
  EXPECT_EQ(size_of("2*A-S5-1", sizes), 11);
  EXPECT_EQ(size_of("A/S5*2", sizes), 6);
  EXPECT_EQ(with_sizes_in_code("f({A/S5*2}, {1: 2})", sizes), "f(7 // 2 * 2, {1: 2})");
}

}  // namespace
}  // namespace tensorsift
