#include "fuzz/generate/generator.h"

#include <gtest/gtest.h>

#include "base/user_error.h"
#include "fuzz/generate/calls.h"
#include "fuzz/generate/mutator.h"
#include "reference/language/case_json.h"
#include "targets/native/native_engine.h"

namespace tensorsift {
namespace {

Profile profile_of(const std::string& name, const GeneratorFilter& filter = {}) {
  const Dialect& dialect = builtin_dialect(name);
  return {dialect, dialect.features, filter};
}

std::vector<std::string> framework_dialects() {
  std::vector<std::string> names = builtin_dialect_names();
  std::erase(names, "python");
  return names;
}

class EveryDialect : public testing::TestWithParam<std::string> {};

TEST_P(EveryDialect, GeneratedAndMutatedCasesStayInTheLanguageAndSurviveStorage) {
  const Profile profile = profile_of(GetParam());
  SeededChoices choices(1);
  Case previous = generate(profile, choices);
  for (int i = 0; i < 300; ++i) {
    const Case fresh = generate(profile, choices);
    previous = i % 3 == 0   ? fresh
               : i % 3 == 1 ? mutate(previous, profile, choices)
                            : cross(previous, fresh, profile, choices);
    const std::string stored = serialize(previous);
    ASSERT_TRUE(profile.features.covers(evaluate(previous, profile.dialect).used)) << stored;
    ASSERT_EQ(print_snippet(parse_case(stored), profile.dialect),
              print_snippet(previous, profile.dialect));
  }
}

TEST_P(EveryDialect, ProgramsAndTheirMutantsHaveTheLengthAskedFor) {
  const Profile profile = profile_of(GetParam(), {.kind = CaseKind::kPrograms, .length = 10});
  SeededChoices choices(3);
  for (int i = 0; i < 20; ++i) {
    const Case fresh = generate(profile, choices);
    const Case packable = generate_program(profile, choices);
    for (const Case& program : {fresh, packable, mutate(fresh, profile, choices),
                                cross(fresh, packable, profile, choices)}) {
      ASSERT_EQ(program.body.size(), 10 + (program.body.back().kind == Node::Kind::kReturn));
      ASSERT_GE(program.statement_count(), 10);
      ASSERT_FALSE(evaluate(program, profile.dialect).used.has(Feature::kErrors));
    }
  }
}

TEST(Generator, CallsWithEqualArgumentsCountAsOne) {
  Case test_case;
  for (double x : {1.0, 0.0, -0.0, std::nan(""), 0.0, std::nan("")})
    test_case.calls.push_back({Node::literal(Value::real(x))});
  EXPECT_EQ(count_distinct_calls(test_case), 4);
  test_case.calls.push_back({Node::literal(Value::integer(1))});
  EXPECT_EQ(count_distinct_calls(test_case), 5);
}

TEST(Generator, SnippetsAndTheirMutantsAreAtLeastAsLongAsAskedFor) {
  const Profile profile = profile_of("engine", {.kind = CaseKind::kSnippets, .length = 10});
  SeededChoices choices(4);
  for (int i = 0; i < 50; ++i) {
    const Case fresh = generate(profile, choices);
    ASSERT_GE(fresh.statement_count(), 10);
    ASSERT_GE(mutate(fresh, profile, choices).statement_count(), 10);
  }
}

TEST_P(EveryDialect, EveryOperatorCanBeGenerated) {
  const Profile profile = profile_of(GetParam());
  SeededChoices choices(2);
  for (const Operator* row : profile.operators) {
    bool found = false;
    for (int attempt = 0; attempt < 20 && !found; ++attempt) {
      found = generate_single(profile, choices, *row,
                              draw_dtype(choices, profile.dialect.support(*row)->dtypes))
                  .has_value();
    }
    EXPECT_TRUE(found) << row->name;
  }
}

INSTANTIATE_TEST_SUITE_P(Generator, EveryDialect, testing::ValuesIn(framework_dialects()));

TEST(Generator, AnExtentOnEveryAxisDoesNotOutgrowTheLimits) {
  const Profile profile = profile_of("engine");
  SeededChoices choices(7);
  for (int i = 0; i < 300; ++i) {
    Case cube{.parameters = {"x"},
              .body = {Node::of(Node::Kind::kReturn, {Node::variable("x")})},
              .calls = {{Node::literal(Value::of(Array::zeros(DType::kFloat32, {2, 2, 2, 2})))}}};
    ASSERT_NO_THROW(add_varied_calls(cube, 1, profile, choices));
  }
}

TEST(Generator, GivesTheSameCasesForASeed) {
  const Profile profile = profile_of("torch");
  const auto cases = [&](uint64_t seed) {
    SeededChoices choices(seed);
    std::string text;
    for (int i = 0; i < 30; ++i) text += serialize(generate(profile, choices));
    return text;
  };
  EXPECT_EQ(cases(3), cases(3));
  EXPECT_NE(cases(3), cases(4));
}

TEST(Generator, KeepsToItsFilter) {
  const Profile profile = profile_of("torch", {CaseKind::kPrograms, {"sin", "add"}, {"float16"}});
  SeededChoices choices(5);
  for (int i = 0; i < 100; ++i) {
    const Case program = generate(profile, choices);
    ASSERT_TRUE(program.is_program());
    walk_code(program, [](const Node& node) {
      EXPECT_TRUE(node.kind != Node::Kind::kApply || node.name == "sin" || node.name == "add")
          << node.name;
    });
    const Value& first = program.calls[0].at(0).value;
    EXPECT_TRUE(!first.is_tensor() || first.array->dtype == DType::kFloat16);
  }
  EXPECT_THROW(profile_of("torch", {.operators = {"sine"}}), UserError);
  EXPECT_THROW(profile_of("torch", {.operators = {"gcd"}, .dtypes = {"float32"}}), UserError);
}

TEST(Steering, AvoidsWhatIsAlwaysRefusedButNotWhatWasOnceAccepted) {
  const auto use_of = [](DType dtype) {
    return Evaluation{
        .applications = {{nullptr, "sin", Form::kFunction, {{Container::kTensor, dtype}}, 0}}};
  };
  Steering steering;
  for (int i = 0; i < 3; ++i) {
    steering.learn(use_of(DType::kFloat16), 0);
    steering.learn(use_of(DType::kFloat32), 0);
  }
  steering.learn(use_of(DType::kFloat32), std::nullopt);
  EXPECT_TRUE(steering.is_refused(use_of(DType::kFloat16).applications));
  EXPECT_FALSE(steering.is_refused(use_of(DType::kFloat32).applications));
}

// Two implementations that share no code agree on every generated program, at every stage.
TEST(Generator, ProgramsRunOnTheEngineAsTheReferenceAllows) {
  const Profile profile = profile_of("engine", {CaseKind::kPrograms});
  SeededChoices choices(6);
  int judged = 0;
  for (int i = 0; i < 1000; ++i) {
    const Case program = generate(profile, choices);
    const Evaluation expected = evaluate(program, profile.dialect);
    const std::vector<CallRecord> eager = run_natively(program, "eager", Steps::kHidden);
    for (const char* stage : {"eager", "legacy", "ir"}) {
      const Judgement judgement =
          judge(expected, eager, run_natively(program, stage, Steps::kHidden),
                {profile.dialect, profile.features});
      ASSERT_FALSE(judgement.divergence) << stage << ": " << judgement.divergence->actual << "\n"
                                         << print_snippet(program, profile.dialect);
      judged += judgement.elements > judgement.unconstrained_elements;
    }
  }
  EXPECT_GT(judged, 2500);
}

}  // namespace
}  // namespace tensorsift
