#include "fuzz/generate/python_cases.h"

#include <gtest/gtest.h>

#include "fuzz/generate/mutator.h"
#include "grammar/observations.h"
#include "reference/language/case_json.h"
#include "targets/printing/python_printer.h"

namespace tensorsift {
namespace {

Profile tracer_profile(const std::string& name) {
  const Dialect& dialect = builtin_dialect(name);
  Profile profile(dialect, dialect.features);
  (name == "jax" ? profile.has_pure_tracer : profile.has_full_tracer) = true;
  profile.python_minor = 11;
  return profile;
}

TEST(PythonCases, TheyAndTheirMutantsSurviveStorageAndChangeOneThing) {
  for (const std::string name : {"torch", "jax"}) {
    const Profile profile = tracer_profile(name);
    const Grammar& grammar = grammar_of(profile.dialect);
    SeededChoices choices(1);
    PythonGenerator generator(profile, choices);
    for (int i = 0; i < 60; ++i) {
      const Case fresh = generator.next();
      for (const Case& test_case : {fresh, mutate(fresh, profile, choices)}) {
        const std::string text = print_snippet(test_case, profile.dialect);
        ASSERT_EQ(print_snippet(parse_case(serialize(test_case)), profile.dialect), text);
        ASSERT_TRUE(grammar.holds(test_case)) << text;
        ASSERT_EQ(is_pure(test_case), name == "jax") << text;
        int changes = 0;
        walk_code(test_case, [&](const Node& node) {
          if (node.kind != Node::Kind::kOpaque) return;
          changes += grammar.template_of(node)->is_change();
          ASSERT_LE(grammar.template_of(node)->python, 11) << text;
        });
        ASSERT_LT(changes, test_case.calls.size()) << text;
      }
    }
  }
}

TEST(PythonCases, TheBlameForABreakGoesToWhatHasNeverBeenTraced) {
  const Grammar& grammar = grammar_of(builtin_dialect("torch"));
  const auto named = [&grammar](const std::string& label) {
    const auto form = std::ranges::find_if(
        grammar.templates(), [&](const Template& other) { return other.construct.label == label; });
    return grammar.with_plain_operands({&*form, "int"});
  };
  Node outer = named("abs(<int>)");
  ConstructSteering steering;
  for (int i = 0; i < 5; ++i) steering.learn(outer, true);
  outer.children[0] = named("-<int>");
  for (int i = 0; i < 5; ++i) steering.learn(outer, false);
  EXPECT_GT(steering.chance_as_operand("abs(<int>)"), 0.8);
  EXPECT_LT(steering.chance_as_operand("-<int>"), 0.1);
}

}  // namespace
}  // namespace tensorsift
