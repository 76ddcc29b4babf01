// The verifier's own laws on cases.
#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "fuzz/generate/generator.h"
#include "fuzz/generate/mutator.h"
#include "fuzz/job/job.h"
#include "properties/case_gen.h"
#include "reference/language/case_json.h"
#include "reference/numbers/number_text.h"
#include "targets/snippet_file.h"
#include "triage/minimize/minimizer.h"

namespace tensorsift {
namespace {

class CaseLaws : public testing::TestWithParam<const char*> {
 protected:
  void expect_holds(int count, const std::function<void(const Case&)>& law) const {
    const auto cases = case_gen(profile_, [](const Drawing& drawing) {
      return generate(drawing.profile, drawing.choices);
    });
    const auto on_drawn = [&] {
      const Case drawn = **cases;
      RC_LOG(print_snippet(drawn, dialect_));
      law(drawn);
    };
    EXPECT_EQ(first_counterexample(on_drawn, 1, count).value_or(""), "");
  }

  const Dialect& dialect_ = builtin_dialect(GetParam());
  const Profile profile_{dialect_, dialect_.features};
};

TEST_P(CaseLaws, StoringKeepsACaseAndItsText) {
  expect_holds(200, [this](const Case& drawn) {
    const Case restored = parse_case(serialize(drawn));
    RC_ASSERT(serialize(restored) == serialize(drawn));
    RC_ASSERT(print_snippet(restored, dialect_) == print_snippet(drawn, dialect_));
  });
}

TEST_P(CaseLaws, MutationKeepsACaseWellFormed) {
  expect_holds(100, [this](const Case& drawn) {
    SeededChoices choices(*rc::gen::resize(100, rc::gen::arbitrary<uint64_t>()));
    const Case mutant = mutate(drawn, profile_, choices);
    for (const Case& changed : {mutant, cross(drawn, mutant, profile_, choices)}) {
      RC_ASSERT(profile_.features.covers(evaluate(changed, dialect_).used));
      RC_ASSERT(serialize(parse_case(serialize(changed))) == serialize(changed));
      for (const Call& call : changed.calls) RC_ASSERT(call.size() == changed.parameters.size());
    }
  });
}

// The failure is that of the case's last operator; any other case fails in another way.
TEST_P(CaseLaws, MinimizingEndsAndKeepsTheFailure) {
  expect_holds(25, [this](const Case& drawn) {
    const Evaluation whole = evaluate(drawn, dialect_);
    RC_PRE(!whole.applications.empty());
    const std::string culprit = whole.applications.back().name;
    const auto has_culprit = [&culprit](const Evaluation& evaluation) {
      return std::ranges::count(evaluation.applications, culprit, &Application::name) > 0;
    };
    const auto check = [&](const Case&, const Evaluation& evaluation) {
      return CheckResult::fail(
          {.kind = has_culprit(evaluation) ? DivergenceKind::kCrash : DivergenceKind::kHang});
    };
    Minimizer minimizer(drawn, {.kind = DivergenceKind::kCrash}, dialect_, check, Deadline::max());
    minimizer.shrink_all();
    const Case& smallest = minimizer.best();
    RC_ASSERT(has_culprit(evaluate(smallest, dialect_)));
    RC_ASSERT(cost_of(smallest, evaluate(smallest, dialect_)) <= cost_of(drawn, whole));
    for (size_t pass = 0; pass < pass_count(); ++pass) {
      for (const Case& simpler : simpler_cases(smallest, dialect_, pass))
        RC_ASSERT_FALSE(has_culprit(evaluate(simpler, dialect_)));
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Dialects, CaseLaws, testing::Values("engine", "torch", "paddle", "jax"));

// Every bit of every array, and which calls raise.
std::string text_of(const std::vector<CallRecord>& calls) {
  std::string text;
  for (const CallRecord& call : calls) {
    text += "\nstatus " + std::to_string(static_cast<int>(call.status)) + " " + call.error.type;
    const Value all =
        Value::tuple({call.result, Value::tuple(call.arguments), Value::tuple(call.gradients),
                      call.globals, Value::tuple(call.steps)});
    for_each_array(all, [&text](const Array& array) {
      absl::StrAppendFormat(&text, "\n%s %s %s", std::string(name_of(array.container)),
                            std::string(name_of(array.dtype)), shape_text(array.shape));
      for (int64_t position : array.positions()) {
        const auto& [real, imag] = array.storage->elements[position];
        text += " " + interval_text(real, array.dtype) + "," + interval_text(imag, array.dtype);
      }
    });
  }
  return text;
}

TEST(Lifting, APrintedCaseIsLiftedToOneThatMeansTheSame) {
  const ScratchFolder scratch;
  Target target({.scratch = scratch.path()});
  const Dialect& dialect = target.dialect();
  const Profile profile(dialect, dialect.features);
  const auto cases = case_gen(
      profile, [](const Drawing& drawing) { return generate(drawing.profile, drawing.choices); });
  const auto round_trip = [&] {
    const Case drawn = **cases;
    RC_LOG(print_snippet(drawn, dialect));
    write_file(scratch.path() / "case.py", print_snippet(drawn, dialect));
    const std::optional<Case> lifted = load_file(target, scratch.path() / "case.py")[0].lifted;
    RC_ASSERT(lifted.has_value());
    RC_ASSERT(text_of(evaluate(*lifted, dialect).calls) == text_of(evaluate(drawn, dialect).calls));
  };
  EXPECT_EQ(first_counterexample(round_trip, 1, 150).value_or(""), "");
}

// A campaign runs the recipe, and the reproducer is the snippet.
TEST(Recipes, AWorkerDoesTheSameWithARecipeAsWithThePrintedCase) {
  const ScratchFolder scratch;
  Target target({.name = "engine:traced", .scratch = scratch.path()});
  const Profile profile(target.dialect(), features_of(target));
  const auto cases = case_gen(
      profile, [](const Drawing& drawing) { return generate(drawing.profile, drawing.choices); });
  const auto both_ways = [&] {
    const Case drawn = **cases;
    RC_LOG(print_snippet(drawn, target.dialect()));
    for (const Stage& stage : target.stages()) {
      const Steps steps = stage.compiles ? Steps::kHidden : Steps::kReported;
      const Source printed{print_snippet(drawn, target.dialect(), steps), drawn.dynamic};
      const auto from_recipe = target.run(stage, drawn, steps);
      RC_ASSERT(from_recipe.calls.size() == drawn.calls.size());
      RC_ASSERT(text_of(from_recipe.calls) == text_of(target.run(stage, printed, steps).calls));
    }
  };
  EXPECT_EQ(first_counterexample(both_ways, 1, 300).value_or(""), "");
}

TEST(CaseGen, RapidCheckShrinksACounterexampleWithTheMinimizersPasses) {
  const Dialect& dialect = builtin_dialect("torch");
  const Profile profile(dialect, dialect.features, {CaseKind::kPrograms, {"sin", "cos", "add"}});
  const auto cases = case_gen(profile, [](const Drawing& drawing) {
    return generate_program(drawing.profile, drawing.choices);
  });
  std::vector<int> lengths;
  const auto short_programs_only = [&] {
    const Case drawn = **cases;
    // The first counterexample is a long one.
    if (drawn.statement_count() < (lengths.empty() ? 6 : 2)) return;
    lengths.push_back(drawn.statement_count());
    RC_FAIL("too long");
  };
  ASSERT_TRUE(first_counterexample(short_programs_only, 1, 200));
  EXPECT_GE(lengths.front(), 6);
  EXPECT_EQ(lengths.back(), 2);
}

TEST(Drawing, EachItemHasItsTurn) {
  const Dialect& dialect = builtin_dialect("engine");
  const Profile profile(dialect, dialect.features);
  SeededChoices choices(1);
  std::set<const Operator*> seen;
  for (uint64_t turn = 77; turn < 77 + profile.operators.size(); ++turn)
    seen.insert(*Drawing{profile, choices, turn}.in_turn(profile.operators));
  EXPECT_EQ(seen.size(), profile.operators.size());
}

}  // namespace
}  // namespace tensorsift
