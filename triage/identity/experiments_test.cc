#include "triage/identity/experiments.h"

#include <gmock/gmock.h>

#include "reference/interpreter/test_builders.h"
#include "triage/identity/condition_finder.h"
#include "triage/identity/trait_removal.h"
#include "triage/identity/traits.h"
#include "triage/minimize/minimizer.h"

namespace tensorsift {
namespace {

using namespace builders;
using testing::ElementsAre;
using testing::IsEmpty;

using Bug = std::function<bool(const std::string& name, DType dtype, Wide x)>;

// A framework that is wrong where `bug` holds for an operator and an element of its one argument.
class FakeFramework {
 public:
  explicit FakeFramework(const Bug& bug)
      : check_([bug](const Case& test_case, const Evaluation& expected) {
          bool is_wrong = false;
          for (const Application& use : expected.applications) {
            const Value& x = test_case.calls[0][0].value;
            for (const Wide number : numbers_of(x))
              is_wrong |= bug(use.name, x.array->dtype, number);
          }
          return is_wrong ? CheckResult::fail({}) : CheckResult::pass();
        }) {}

  Conditions conditions_of(const Case& failing, Deadline deadline = Deadline::max()) const {
    Minimizer minimizer(failing, {}, dialect_, check_, Deadline::max());
    minimizer.shrink_all();
    return find_conditions({minimizer.best(), {}, dialect_, check_}, {}, deadline);
  }

  Removal take(const Conditions& conditions, const Case& failing) const {
    return take_out(conditions, {failing, {}, dialect_, check_}, false);
  }

 private:
  const Dialect& dialect_ = builtin_dialect("torch");
  Check check_;
};

Case applying(const char* name, const Numbers& numbers, DType dtype = DType::kFloat32) {
  return case_of({returns(function(name, {"x"}))}, {tensor(numbers, dtype)});
}

bool is_negative_zero(Wide x) { return x == 0 && std::signbit(x); }

bool wrong_at_zero(const std::string& name, DType, Wide x) {
  return name == "tan" && is_negative_zero(x);
}
bool wrong_everywhere(const std::string& name, DType, Wide) { return name == "tan"; }

TEST(Conditions, NameOnlyTheValuesThatABugNeeds) {
  const Case hit = applying("tan", {kInfinity, -0.0L, 3e38L});
  EXPECT_THAT(FakeFramework(wrong_at_zero).conditions_of(hit),
              testing::IsSupersetOf({"operator: tan", "value: -0.0"}));
  EXPECT_THAT(FakeFramework(wrong_everywhere).conditions_of(hit), ElementsAre("operator: tan"));
}

TEST(Removal, OfANestedCallShowsASecondCrashInTheCase) {
  const Node item = node(Kind::kCall, {named(Kind::kAttribute, "item", {"x"})});
  const Case hit = case_of({returns(node(Kind::kCall, {"float", item}))}, {tensor({1})});
  const Dialect& dialect = builtin_dialect("torch");
  const Divergence crash{.kind = DivergenceKind::kCrash};
  const Conditions accepted = {"Python: def", kNestedCall};
  EXPECT_THAT(traits_of(hit, crash, dialect), testing::Contains(kNestedCall));
  const Check only_nested = [&](const Case& test_case, const Evaluation&) {
    return has_a_nested_call(test_case) ? CheckResult::fail(crash) : CheckResult::pass();
  };
  EXPECT_EQ(take_out_any(accepted, {hit, crash, dialect, only_nested}).result,
            Removal::Result::kUnknown);
  const Check always = [&](const Case&, const Evaluation&) { return CheckResult::fail(crash); };
  EXPECT_THAT(
      print_snippet(take_out_any(accepted, {hit, crash, dialect, always}).rest.value(), dialect),
      testing::HasSubstr("    v0 = x.item()\n    return float(v0)\n"));
}

TEST(Conditions, NameTheIntegersThatABugNeeds) {
  const FakeFramework framework([](const std::string& name, DType dtype, Wide x) {
    return name == "abs" && dtype == DType::kInt64 && x < 0;
  });
  EXPECT_THAT(framework.conditions_of(applying("abs", {-3}, DType::kInt64)),
              testing::Contains("value: negative"));
}

TEST(Conditions, ListTheOperatorsAndDTypesThatFailToo) {
  const FakeFramework framework([](const std::string& name, DType dtype, Wide) {
    return (name == "sinh" || name == "cosh") &&
           (dtype == DType::kFloat16 || dtype == DType::kBFloat16);
  });
  EXPECT_THAT(framework.conditions_of(applying("cosh", {5}, DType::kFloat16)),
              ElementsAre("dtype: float16 or bfloat16", "operator: cosh or sinh"));
}

TEST(Conditions, LeaveOutTheOperatorIfAnyWillDo) {
  const FakeFramework framework(
      [](const std::string&, DType dtype, Wide) { return dtype == DType::kInt16; });
  EXPECT_THAT(framework.conditions_of(applying("abs", {5}, DType::kInt16)),
              ElementsAre("dtype: int16"));
}

TEST(Conditions, StayNarrowWithoutTimeToVaryThem) {
  EXPECT_THAT(FakeFramework(wrong_everywhere).conditions_of(applying("tan", {5}), Deadline::min()),
              ElementsAre("dtype: float32", "operator: tan"));
}

TEST(Conditions, FollowATinyValueIntoOtherDTypes) {
  const FakeFramework framework([](const std::string& name, DType dtype, Wide x) {
    return name == "tan" && x > 0 && x < std::sqrt(info(dtype).smallest_normal);
  });
  EXPECT_THAT(framework.conditions_of(applying("tan", {1e-300L}, DType::kFloat64)),
              testing::Contains(testing::StartsWith("dtype: float64 or float32")));
}

TEST(Traits, CanBeTakenOut) {
  const Dialect& dialect = builtin_dialect("torch");
  const Node branch = node(Kind::kIf, {"x", block({returns("x")}), block({})});
  const std::map<std::string, Case> cases = {
      {kPreciseScalar, case_of({returns(op("mul", {"x", 0.1}))}, {tensor({1})})},
      {kReassignment, case_of({assign("x", op("neg", {"x"})), returns("x")}, {tensor({1})})},
      {"graph break: tensor data", case_of({branch, returns(0)}, {tensor({1})})},
      {"graph break: NumPy", case_of({returns(op("sin", {"x"}, Form::kNumpy))}, {1.0})}};
  for (const auto& [trait, test_case] : cases) {
    EXPECT_THAT(traits_of(test_case, {}, dialect), testing::Contains(trait));
    const Case without = without_condition(test_case, {}, Condition::parse(trait), dialect).at(0);
    EXPECT_THAT(traits_of(without, {}, dialect), testing::Not(testing::Contains(trait)));
  }
}

TEST(Repeats, AreCuredByTakingOutEachCondition) {
  const Conditions known = {"operator: tan", "value: -0.0"};
  const Case hit = applying("tan", {4, -0.0L});
  EXPECT_EQ(FakeFramework(wrong_at_zero).take(known, hit).result, Removal::Result::kCured);
  const Removal removal = FakeFramework(wrong_everywhere).take(known, hit);
  ASSERT_EQ(removal.result, Removal::Result::kStillFails);
  EXPECT_THAT(extreme_values_of(removal.rest.value()), IsEmpty());
}

TEST(Repeats, OfABugAtParticularValuesDoNotNeedAnExtremeOne) {
  const Conditions known = {"operator: tan", kParticularValues};
  const FakeFramework both([](const std::string& name, DType, Wide x) {
    return name == "tan" && (x == 89 || std::isnan(x));
  });
  EXPECT_EQ(both.take(known, applying("tan", {89, kInfinity})).result, Removal::Result::kCured);
  EXPECT_EQ(both.take(known, applying("tan", {4, kNaN})).result, Removal::Result::kUnknown);
  EXPECT_FALSE(implies({"operator: tan", "value: NaN"}, known));
}

TEST(Repeats, AreNotShownByAVariantThatCouldNotRun) {
  const Check refuses = [](const Case&, const Evaluation&) {
    return CheckResult::unknown("refused");
  };
  const Case hit = applying("tan", {-0.0L});
  for (const bool is_minimized : {false, true}) {
    EXPECT_EQ(take_out({"value: -0.0"}, {hit, {}, builtin_dialect("torch"), refuses}, is_minimized)
                  .result,
              Removal::Result::kUnknown);
  }
}

TEST(Repeats, NeedMinimizingWhereAConditionCannotBeTakenOut) {
  EXPECT_EQ(FakeFramework(wrong_everywhere)
                .take({"operator: tan", "Python: for"}, applying("tan", {1}))
                .result,
            Removal::Result::kUnknown);
}

TEST(Conditions, AreImpliedByWhatTheOthersOwnCaseNeeds) {
  EXPECT_TRUE(implies({"operator: amin or amax", "value: NaN"}, {"operator: amax or amin"}));
  EXPECT_FALSE(implies({"operator: amin or amax"}, {"operator: amax"}));
  EXPECT_FALSE(implies({"operator: amax"}, {"operator: amax", "value: NaN"}));
  EXPECT_EQ(digest_of({"operator: amin or amax"}), digest_of({"operator: amax or amin"}));
}

TEST(Severity, FollowsFromTheKindAndTheConditions) {
  EXPECT_EQ(severity_of(DivergenceKind::kValue, {"value: negative"}), Severity::kHigh);
  EXPECT_EQ(severity_of(DivergenceKind::kCrash, {}), Severity::kHigh);
  EXPECT_EQ(severity_of(DivergenceKind::kDType, {}), Severity::kMedium);
  EXPECT_EQ(severity_of(DivergenceKind::kRaises, {"value: NaN"}), Severity::kLow);
  EXPECT_EQ(severity_of(DivergenceKind::kValue, {kWithinTolerance}), Severity::kLow);
}

}  // namespace
}  // namespace tensorsift
