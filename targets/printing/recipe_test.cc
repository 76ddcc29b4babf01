#include "targets/printing/recipe.h"

#include <gtest/gtest.h>

#include "reference/interpreter/test_builders.h"

namespace tensorsift {
namespace {

using namespace builders;
using Json = nlohmann::json;

Json recipe(const Case& test_case, Body body = Body::kAnyForm) {
  return recipe_of(test_case, builtin_dialect("torch"), Steps::kHidden, body);
}

TEST(Recipe, HasTheSameTextForOtherNamesAndNumbers) {
  const Json body = recipe(
      case_of({assign("y", op("pow", {-2, "x"})), assign("x", op("pow", {0.5, "y"})), returns("x")},
              {tensor({1})}))["body"];
  const char* power = "def step(v0,c0,):\n    return c0 ** v0\n";
  EXPECT_EQ(body[0], Json({power, {0}, {-2}}));
  EXPECT_EQ(body[1], Json({power, {1}, {0.5}}));
  EXPECT_EQ(body[2][1], Json::array({2}));
}

TEST(Recipe, GivesACompilerTheSourceOfF) {
  const Json made = recipe(case_of({returns(op("neg", {"x"}))}, {tensor({1, -2})}), Body::kSource);
  EXPECT_EQ(made["source"], "import torch\n\n\ndef f(x):\n    return -x\n");
  EXPECT_EQ(made["calls"][0][0][2], Json::parse(R"(["0000803f000000c0", [2]])"));
  EXPECT_FALSE(made.contains("body"));
}

TEST(Recipe, IsTheSnippetIfAnArgumentReadsAGlobal) {
  Case test_case = case_of({returns("x")}, {"shared"});
  test_case.preamble = nodes({assign("shared", tensor({1}))});
  EXPECT_EQ(recipe(test_case), print_snippet(test_case, builtin_dialect("torch")));
}

}  // namespace
}  // namespace tensorsift
