#include "catalogue/program.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/user_error.h"
#include "catalogue/code.h"
#include "reference/language/case_json.h"

namespace tensorsift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Dialect& torch() { return builtin_dialect("torch"); }

Case program_with(const std::vector<Input>& inputs, const std::vector<std::string>& statements,
                  const std::vector<std::string>& results) {
  Case program = empty_program();
  for (const Input& input : inputs) add_argument(program, std::array{input_node(input, torch())});
  for (const std::string& statement : statements) add_statement(program, statement);
  return with_results(program, results);
}

TEST(Code, FindsVariablesOnlyOutsideStringsMembersAndKeywords) {
  EXPECT_THAT(variables_in("v1 = m0(x2, 'x3', a.x4, x2, vx5, x6=1)"),
              ElementsAre("v1", "m0", "x2"));
  EXPECT_EQ(with_variables_renamed("x1 + x10 + a.x1", {{"x1", "v0"}}), "v0 + x10 + a.x1");
}

TEST(Code, DropsAKeywordWithItsWholeValue) {
  EXPECT_EQ(without_keyword("f(x0, dim=(0, 1), p=2)", "dim"), "f(x0, p=2)");
  EXPECT_EQ(without_keyword("f(mode='a,b', p=x0==1)", "mode"), "f(p=x0==1)");
}

TEST(Code, DropsEachLayerInTurn) {
  EXPECT_THAT(with_a_layer_dropped("nn.Sequential(A(1, 2), B(), C()).eval()"),
              ElementsAre("nn.Sequential(B(), C()).eval()", "nn.Sequential(A(1, 2), C()).eval()",
                          "nn.Sequential(A(1, 2), B()).eval()"));
  EXPECT_TRUE(with_a_layer_dropped("nn.Sequential(A(1, 2))").empty());
}

TEST(Code, NamesWhatAStatementCalls) {
  EXPECT_THAT(callees_in("v0 = F.relu(x0).add_(1)"), ElementsAre("relu", "add"));
  EXPECT_THAT(callees_in("v0[x1] = 2.5"), ElementsAre("x[x] = x"));
  EXPECT_THAT(callees_in("v0 = (x0 * 1 + 0.5)"), ElementsAre("x * 1 + x"));
  EXPECT_EQ(callees_in("v0 = x0 + 0"), callees_in("v0 = 1 * x0"));
}

TEST(Input, ALargeOneCostsNoMoreTextThanItsRecipe) {
  const Input input{.shape = {300, 500}, .seed = 7, .layout = Layout::kTransposed};
  const Node node = input_node(input, torch());
  EXPECT_LT(node.name.size(), 200);
  EXPECT_THAT(node.name, HasSubstr("(500, 300)"));
  EXPECT_EQ(input_of(node)->shape, input.shape);
  EXPECT_EQ(input_of(node)->layout, input.layout);
}

TEST(Input, ASmallOneIsALiteral) {
  const Input input{.shape = {2}, .values = Input::Values::kWhole, .low = 3, .high = 3};
  EXPECT_THAT(input_node(input, torch()).name, HasSubstr("[3, 3]"));
}

TEST(Input, AnUnsignedOneTakesTheSizesOfANegativeRange) {
  const Input input{.dtype = DType::kUInt8, .shape = {99}, .low = -4, .high = -1};
  EXPECT_THAT(input_node(input, torch()).name, HasSubstr("randint(0, 5, "));
}

TEST(Program, LosesWhatNoResultNeeds) {
  const Case program = tidied(program_with({{}, {}}, {"v0 = x0.sin()", "v1 = x1.cos()"}, {"v1"}));
  EXPECT_EQ(code_of(program), "v0 = x0.cos()\n");
  EXPECT_THAT(program.parameters, ElementsAre("x0"));
}

TEST(Program, KeepsAWriteThroughAViewOfAResult) {
  const Case program = program_with(
      {{}, {}}, {"v0 = x0.clone()", "v1 = v0.t()", "v1.zero_()", "x1.zero_()"}, {"v0"});
  EXPECT_EQ(code_of(tidied(program, true)), "v0 = x0.clone()\nv1 = v0.t()\nv1.zero_()\n");
  EXPECT_THAT(code_of(tidied(program)), HasSubstr("x1.zero_()"));
}

TEST(Program, JoinedOnesShareNoVariable) {
  const Case one = program_with({{}}, {"v0 = x0 + 1"}, {"v0"});
  const Case both = joined(std::array{one, one});
  EXPECT_EQ(code_of(both), "v0 = x0 + 1\nv1 = x1 + 1\n");
  EXPECT_THAT(results_of(both), ElementsAre("v0", "v1"));
}

TEST(Program, AnIndexShrinksWithTheAxisThatItSelectsFrom) {
  const Input index{DType::kInt64, {3}, Input::Values::kWhole, 0, 99};
  const Case program = program_with({{.shape = {100}}, index}, {"v0 = x0[x1].view(100)"}, {"v0"});
  const Case smaller =
      with_sizes_changed(program, torch(), [](int64_t n) { return n == 100 ? 5 : n; }, true);
  EXPECT_EQ(inputs_of(smaller)[1].high, 4);
  EXPECT_EQ(code_of(smaller), "v0 = x0[x1].view(5)\n");
}

TEST(Program, IsStoredWithItsOptions) {
  Case program = program_with({{.shape = {40}}}, {"v0 = x0.sum()"}, {"v0"});
  program.options = {{"threads", "2"}};
  const Case stored = parse_case(serialize(program));
  EXPECT_TRUE(stored.is_catalogued);
  EXPECT_EQ(stored.options, program.options);
  EXPECT_EQ(inputs_of(stored).at(0).shape, Shape{40});

  Json damaged = to_json(program);
  damaged["body"].erase(1);
  EXPECT_THROW(case_from_json(damaged), UserError);
}

}  // namespace
}  // namespace tensorsift
