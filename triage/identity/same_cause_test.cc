#include "triage/identity/same_cause.h"

#include <gmock/gmock.h>

#include "reference/interpreter/test_builders.h"
#include "triage/identity/structure.h"

namespace tensorsift {
namespace {

using namespace builders;
using testing::ElementsAre;
using testing::IsEmpty;

Case unary(const char* name, Wide value) {
  return case_of({returns(function(name, {"x"}))}, {tensor({value})});
}

// A framework that is wrong for these operators on these operands.
Check wrong_for(const std::set<std::pair<std::string, Wide>>& uses) {
  return [uses](const Case& test_case, const Evaluation&) {
    const bool is_wrong = uses.contains(
        {test_case.body[0].children[0].name, numbers_of(test_case.calls[0][0].value)[0]});
    return is_wrong ? CheckResult::fail({.kind = DivergenceKind::kValue}) : CheckResult::pass();
  };
}

bool same_cause(const FailingCase& a, const FailingCase& b, const Check& check = wrong_for({})) {
  return have_same_cause(a, b, builtin_dialect("torch"), check);
}

TEST(SameCause, LikeOperatorsMustEachFailOnTheOthersOperands) {
  const Case a = unary("sinh", 89);
  const Case b = unary("cosh", -89);
  EXPECT_TRUE(same_cause({a}, {b}, wrong_for({{"cosh", 89}, {"sinh", -89}})));
  EXPECT_FALSE(same_cause({a}, {b}, wrong_for({{"cosh", 89}})));
  EXPECT_FALSE(same_cause({a}, {b}, wrong_for({{"sinh", -89}})));
}

TEST(SameCause, OperatorsOfDifferentFamiliesStayApart) {
  EXPECT_FALSE(
      same_cause({unary("sinh", 1)}, {unary("clone", 1)}, wrong_for({{"sinh", 1}, {"clone", 1}})));
}

TEST(SameCause, OneOperatorOnOtherOperandsStaysApartUnlessItPromotesWrongly) {
  const auto adding = [](const Term& scalar) {
    return case_of({returns(op("add", {"x", scalar}))}, {tensor({1})});
  };
  EXPECT_FALSE(same_cause({adding(1)}, {adding(1.5)}));
  EXPECT_TRUE(same_cause({adding(1)}, {adding(2)}));
  EXPECT_TRUE(same_cause({adding(1), "", DivergenceKind::kDType},
                         {adding(1.5), "", DivergenceKind::kDType}));
}

TEST(SameCause, NumpyScalarsOfTwoCategoriesThatPromoteWronglyStayApart) {
  const auto adding = [](DType dtype) {
    const Value scalar = Value::scalar(Container::kNumpyScalar, dtype, {Interval::exactly(1)});
    return case_of({returns(op("add", {"x", scalar}))}, {tensor({1})});
  };
  const Case with_bool = adding(DType::kBool);
  const Case with_complex = adding(DType::kComplex64);
  EXPECT_FALSE(same_cause({with_bool, "", DivergenceKind::kDType},
                          {with_complex, "", DivergenceKind::kDType}));
  EXPECT_TRUE(same_cause({with_bool, "", DivergenceKind::kType},
                         {with_complex, "", DivergenceKind::kType}));
}

TEST(SameCause, AnInPlaceFormHasTheFaultsOfItsOperator) {
  const Case in_place =
      case_of({returns(op("acos", {op("add", {"x", "x"})}, Form::kInplace))}, {tensor({0.25})});
  EXPECT_TRUE(same_cause({unary("acos", 0.5)}, {in_place}));
  EXPECT_FALSE(same_cause({unary("asin", 0.5)}, {in_place}));
}

TEST(SameCause, ErrorsFromDifferentPlacesStayApart) {
  const Case a = unary("sinh", 1);
  EXPECT_FALSE(same_cause({a, "lowering.py:lower"}, {a, "guards.py:check"}));
  EXPECT_TRUE(same_cause({a, "lowering.py:lower"}, {a}));
}

TEST(SameCause, StaleGuardsAreToldApartByWhatChanged) {
  const auto called_with = [](const char* name, const Value& second) {
    return case_of({returns(function(name, {"x"}))}, {tensor({1}), second});
  };
  const Case retyped = called_with("sin", tensor({1}, DType::kFloat64));
  EXPECT_TRUE(same_cause({retyped}, {called_with("clone", tensor({1}, DType::kInt64))}));
  EXPECT_FALSE(same_cause({retyped}, {called_with("sin", tensor({1, 2}))}));
}

TEST(SameCause, AWrongTypeExplainsWhatConsumesIt) {
  const Case alone = unary("sin", 1);
  const Case consumed =
      case_of({returns(function("exp", {function("sin", {"x"})}))}, {tensor({1})});
  EXPECT_TRUE(
      same_cause({consumed, "", DivergenceKind::kRaises}, {alone, "", DivergenceKind::kType}));
  EXPECT_FALSE(
      same_cause({consumed, "", DivergenceKind::kRaises}, {alone, "", DivergenceKind::kValue}));
  EXPECT_FALSE(same_cause({unary("exp", 1), "", DivergenceKind::kRaises},
                          {alone, "", DivergenceKind::kType}));
}

TEST(SameCause, PythonConstructsMeanNothingToAnEagerStage) {
  const auto branching = [](const char* name) {
    return case_of({returns(node(Kind::kConditional, {1, function(name, {"x"}), "x"}))},
                   {tensor({1})});
  };
  const Case a = branching("sinh");
  const Case b = branching("clone");
  EXPECT_TRUE(same_cause({a}, {b}));
  EXPECT_FALSE(
      same_cause({.test_case = a, .is_compiled = false}, {.test_case = b, .is_compiled = false}));
}

TEST(SameCause, FailuresOfOneKindInOnePassGoTogether) {
  const Case a = unary("sinh", 1);
  const Case b = unary("clone", 1);
  const auto in_pass = [](const Case& test_case, DivergenceKind kind) {
    return FailingCase{.test_case = test_case, .kind = kind, .is_in_pass = true};
  };
  EXPECT_TRUE(
      same_cause(in_pass(a, DivergenceKind::kValue), in_pass(b, DivergenceKind::kMutation)));
  EXPECT_FALSE(same_cause(in_pass(a, DivergenceKind::kValue), in_pass(b, DivergenceKind::kAlias)));
}

TEST(Structure, NamesConstructsAndChangesBetweenCalls) {
  const auto structure = [](const Case& test_case) {
    return structure_of(test_case, evaluate(test_case, builtin_dialect("torch")));
  };
  EXPECT_THAT(structure(unary("sin", 1)), IsEmpty());
  const Node branch = node(Kind::kConditional, {"x", 1, 2});
  EXPECT_THAT(structure(case_of({returns(branch)}, {0.0, -0.0})),
              ElementsAre("if", "later call", "new scalar"));
  EXPECT_THAT(structure(case_of({returns("x")}, {1, 1.0})), ElementsAre("later call", "new type"));
}

}  // namespace
}  // namespace tensorsift
