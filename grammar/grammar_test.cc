#include "grammar/grammar.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/user_error.h"
#include "grammar/observations.h"
#include "reference/language/case_json.h"

namespace tensorsift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Rules rules_from(std::string_view text) {
  Rules rules;
  rules.read(text);
  return rules;
}

std::vector<std::string> labels_of(std::string_view text) {
  std::vector<std::string> labels;
  for (const Template& form : rules_from(text).templates) labels.push_back(form.construct.label);
  return labels;
}

TEST(Grammar, ALineGivesATemplateForEachAlternative) {
  EXPECT_THAT(labels_of("int: <list[T]!>.[| pop index |]([= 0 <T> =])"),
              ElementsAre("<list>.pop(0)", "<list>.index(<T>)"));
  EXPECT_THAT(labels_of("int: $ = [| 1 2 |]\\nif $:\\n $ += 1  # a branch on"),
              ElementsAre("a branch on 1", "a branch on 2"));
}

TEST(Grammar, AnOptionalPartIsAConstructOfItsOwn) {
  EXPECT_THAT(labels_of("int: max(<int>[?, key=<key>?])"),
              ElementsAre("", "with key=<key>", "max(<int>)"));
}

TEST(Grammar, AMistakeIsNamedWithItsLine) {
  EXPECT_THAT([] { rules_from("int - 3"); }, ThrowsMessage<UserError>(HasSubstr("int - 3")));
  EXPECT_THAT([] { rules_from("int: f([?1)"); }, ThrowsMessage<UserError>(HasSubstr("not closed")));
  EXPECT_THAT([] { rules_from("int: 1 or 2"); }, ThrowsMessage<UserError>(HasSubstr("a name")));
  EXPECT_THAT([] { rules_from("without: x"); }, ThrowsMessage<UserError>(HasSubstr("'x'")));
  EXPECT_THAT([] { Grammar(rules_from("int = 1\nint: len(<lst>)")); },
              ThrowsMessage<UserError>(HasSubstr("'lst'")));
}

TEST(Grammar, ACaseGetsTheDefinitionsThatItMentionsAndTheirs) {
  const Grammar grammar(
      rules_from("import math\nimport os\n@math.cached\ndef g():\n    return 1\nint = g().os"));
  Case test_case = empty_python_case();
  size_t turn = 0;
  add_observation(test_case, grammar.plain_value("int", turn));
  EXPECT_THAT(grammar.with_definitions(test_case).preamble,
              ElementsAre(testing::Field(&Node::name, "import math"),
                          testing::Field(&Node::name, "@math.cached\ndef g():\n    return 1")));
}

TEST(Grammar, EachDialectHasOne) {
  for (const char* name : {"torch", "paddle", "jax", "engine", "numpy"})
    EXPECT_GT(grammar_of(builtin_dialect(name)).templates().size(), 2000) << name;
}

TEST(Grammar, AStoredCaseWithOtherTextIsNotItsOwn) {
  const Grammar& grammar = grammar_of(builtin_dialect("torch"));
  Case test_case = empty_python_case();
  size_t turn = 0;
  add_observation(test_case, grammar.plain_value("list[int]", turn));
  test_case = parse_case(serialize(test_case));
  EXPECT_TRUE(grammar.holds(test_case));
  const auto holds_with = [&](const std::function<void(Case&, Node&)>& edit) {
    Case edited = test_case;
    edit(edited, observed(edited.body[0]).children[1]);
    return grammar.holds(edited);
  };
  EXPECT_FALSE(holds_with([](Case&, Node& item) { item.name = "exit()"; }));
  EXPECT_FALSE(holds_with([](Case& edited, Node& item) { edited.calls[0][0] = item; }));
  EXPECT_TRUE(holds_with([](Case&, Node& item) { item = tensor_parameter(); }));
  EXPECT_FALSE(holds_with([](Case&, Node& item) { (item = tensor_parameter()).name = "eval"; }));
}

TEST(Observations, ThoseThatShareAVariableStayTogether) {
  const Grammar grammar(rules_from("int = 1\nint: -<int>"));
  const Production& negation = grammar.giving("int")[1];
  Case test_case = empty_python_case();
  const Node first = add_observation(test_case, grammar.with_plain_operands(negation));
  add_observation(test_case, grammar.with_plain_operands(negation));
  add_observation(test_case, negation.with({first}));
  EXPECT_THAT(independent_parts(test_case), ElementsAre(Positions{1}, Positions{0, 2}));
  EXPECT_EQ(without_statements(test_case, {0}).body.size(), 1);
}

}  // namespace
}  // namespace tensorsift
