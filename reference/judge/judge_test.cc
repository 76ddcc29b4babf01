#include "reference/judge/judge.h"

#include <gtest/gtest.h>

#include "reference/interpreter/test_builders.h"

namespace tensorsift::builders {
namespace {

using enum DType;
using Status = CallRecord::Status;

const Dialect& torch() { return builtin_dialect("torch"); }

// Judges one call of a case, starting from a record that agrees with the reference.
class JudgeTest : public testing::Test {
 protected:
  void expect_from(const Case& test_case) {
    expected = evaluate(test_case, torch());
    const CallRecord& allowed = expected.calls[0];
    actual = {.result = representative(allowed.result), .globals = representative(allowed.globals)};
    for (const Value& argument : allowed.arguments) {
      actual.arguments.push_back(representative(argument));
    }
  }
  void expect_from(const Term& result, const Value& x) {
    expect_from(case_of({returns(result)}, {x}));
  }

  Judgement judge_eager() const {
    const std::vector<CallRecord> records = {actual};
    return judge(expected, records, records, {torch(), torch().features});
  }
  Judgement judge_after(const CallRecord& eager) const {
    const StageTerms terms;
    return judge(expected, {eager}, {actual}, {torch(), torch().features, &terms});
  }
  static std::string kind_of(const Judgement& judgement) {
    return judgement.divergence ? name_of(judgement.divergence->kind) : "agree";
  }
  std::string verdict() const { return kind_of(judge_eager()); }
  std::string verdict_on(Value result) {
    actual.result = std::move(result);
    return verdict();
  }

  Evaluation expected;
  CallRecord actual;
};

CallRecord raised(std::string message) {
  return {.status = Status::kRaised,
          .error = {.type = "RuntimeError", .message = std::move(message)}};
}

TEST_F(JudgeTest, AGatedActivationOfInfinityIsInfinity) {
  for (const char* name : {"gelu", "silu", "mish", "hardswish"}) {
    expect_from(function(name, {"x"}), tensor({kInfinity, kNaN, -kInfinity}));
    EXPECT_EQ(verdict_on(tensor({kInfinity, kNaN, kNaN})), "agree") << name;
    EXPECT_EQ(verdict_on(tensor({kInfinity, kNaN, 0})), "agree") << name;
    EXPECT_EQ(verdict_on(tensor({kNaN, kNaN, 0})), "value") << name;
    EXPECT_EQ(verdict_on(tensor({kInfinity, 0, 0})), "value") << name;
  }
}

TEST_F(JudgeTest, AStageShiftsByTheWidthAsEagerDoes) {
  expect_from(op("left_shift", {"x", "x"}), tensor({9}, kInt8));
  ASSERT_EQ(verdict_on(tensor({18}, kInt8)), "agree");
  CallRecord eager = actual;
  EXPECT_EQ(kind_of(judge_after(eager)), "agree");
  eager.result = tensor({0}, kInt8);
  EXPECT_EQ(kind_of(judge_after(eager)), "value");
}

TEST_F(JudgeTest, AStageTakesEagersGradientAtAKink) {
  const Value x = tensor({3});
  x.array->requires_grad = true;
  expect_from(function("hardsigmoid", {"x"}), x);
  actual.gradients = {tensor({0.03125})};
  ASSERT_EQ(verdict(), "agree");
  CallRecord eager = actual;
  EXPECT_EQ(kind_of(judge_after(eager)), "agree");
  eager.gradients = {tensor({0})};
  EXPECT_EQ(kind_of(judge_after(eager)), "gradient");
}

TEST_F(JudgeTest, AWholeQuotientMayBeRoundedAfterwards) {
  // 401.3 is cut to 401, which lies halfway between two numbers of bfloat16.
  const Node quotient = function("trunc_divide", {"x", tensor({0.00017642975L}, kBFloat16)});
  expect_from(op("sub", {quotient, 400}), tensor({0.07080078L}, kBFloat16));
  EXPECT_EQ(verdict_on(tensor({0}, kBFloat16)), "agree");
  EXPECT_EQ(verdict_on(tensor({-2}, kBFloat16)), "value");
}

TEST_F(JudgeTest, TorchDividesAScalarWithoutTheReciprocal) {
  expect_from(op("div", {0x1p-10, "x"}), tensor({0x1p-130L}));
  EXPECT_EQ(verdict_on(tensor({0x1p120L})), "agree");
  EXPECT_EQ(verdict_on(tensor({kInfinity})), "value");
}

TEST_F(JudgeTest, TorchKeepsAScalarWiderThanItsTensor) {
  expect_from(op("add", {"x", 257}), tensor({-256}, kBFloat16));
  EXPECT_EQ(verdict_on(tensor({1}, kBFloat16)), "agree");
  EXPECT_EQ(verdict_on(tensor({0}, kBFloat16)), "value");
}

TEST(JaxBudgets, AreSmallOnOrdinaryValues) {
  const auto ulps_of = [](const Node& result, Wide x) {
    const Evaluation evaluation =
        evaluate(case_of({returns(result)}, {tensor({x})}), builtin_dialect("jax"));
    const Interval allowed = (*evaluation.calls[0].result.array)[0].real;
    return (allowed.high - allowed.low) / 2 / allowed.high / info(kFloat32).epsilon;
  };
  EXPECT_LT(ulps_of(function("cosh", {"x"}), 1), 8);
  EXPECT_GT(ulps_of(function("cosh", {"x"}), 80), 40);
  EXPECT_LT(ulps_of(op("pow", {"x", 1.5}), 3), 8);
  EXPECT_GT(ulps_of(op("pow", {"x", 100}), 1.5), 25);
}

TEST_F(JudgeTest, ExactArithmeticAllowsOneValue) {
  for (DType dtype : {kInt32, kFloat16, kFloat32, kFloat64}) {
    expect_from(op("mul", {"x", 10}), tensor({1, 100}, dtype));
    EXPECT_EQ(verdict_on(tensor({10, 1000}, dtype)), "agree");
    ASSERT_EQ(verdict_on(tensor({10, 1001}, dtype)), "value");
    EXPECT_EQ(judge_eager().divergence->details["index"][0], 1);
  }
}

TEST_F(JudgeTest, LargeIntegersAreNotComparedAsDoubles) {
  expect_from(op("add", {"x", 1}), tensor({0x1p62L}, kInt64));
  EXPECT_EQ(verdict_on(tensor({0x1p62L + 1}, kInt64)), "agree");
  EXPECT_EQ(verdict_on(tensor({0x1p62L}, kInt64)), "value");
}

TEST_F(JudgeTest, AnArrayOfAnUnknownDTypeIsNoOtherType) {
  expect_from(op("neg", {"x"}), tensor({1}));
  ASSERT_EQ(verdict_on({.kind = Value::Kind::kOther, .text = "array of uint16"}), "dtype");
  EXPECT_EQ(judge_eager().divergence->actual, "uint16");
  EXPECT_EQ(verdict_on({.kind = Value::Kind::kOther, .text = "<method>"}), "type");
}

TEST_F(JudgeTest, TheSignOfZeroCounts) {
  expect_from(op("neg", {"x"}), tensor({0}));
  EXPECT_EQ(verdict_on(tensor({-0.0L})), "agree");
  EXPECT_EQ(verdict_on(tensor({0.0L})), "value");
}

TEST_F(JudgeTest, NanIsRequiredOrForbidden) {
  expect_from(function("sqrt", {"x"}), tensor({-1, 4}));
  EXPECT_EQ(verdict_on(tensor({kNaN, 2})), "agree");
  EXPECT_EQ(verdict_on(tensor({0, 2})), "value");
  EXPECT_EQ(verdict_on(tensor({kNaN, kNaN})), "value");
}

TEST_F(JudgeTest, FloorDivisionIsExact) {
  for (DType dtype : {kFloat32, kFloat64}) {
    expect_from(op("floor_divide", {"x", 0.1}), tensor({1}, dtype));
    EXPECT_EQ(verdict_on(tensor({9}, dtype)), "agree");
    EXPECT_EQ(verdict_on(tensor({10}, dtype)), "value");
  }
}

TEST_F(JudgeTest, FusedAndUnfusedMultiplyAddBothPass) {
  expect_from(op("sub", {op("mul", {"x", "x"}), 1}), tensor({1 + 0x1p-12L}));
  EXPECT_EQ(verdict_on(tensor({0x1p-11L})), "agree");
  EXPECT_EQ(verdict_on(tensor({0x1p-11L + 0x1p-24L})), "agree");
  EXPECT_EQ(verdict_on(tensor({0x1p-11L + 0x1p-23L})), "value");
}

TEST_F(JudgeTest, AHalfIntermediateMayOverflowOrBeKeptWide) {
  expect_from(op("mul", {op("mul", {"x", 4}), 0.25}), tensor({60000}, kFloat16));
  EXPECT_EQ(verdict_on(tensor({60000}, kFloat16)), "agree");
  EXPECT_EQ(verdict_on(tensor({kInfinity}, kFloat16)), "agree");
  EXPECT_EQ(verdict_on(tensor({59968}, kFloat16)), "value");
}

TEST_F(JudgeTest, ASumMayBeTakenInAnyOrder) {
  expect_from(function("sum", {"x", 0, Value::boolean(true)}), tensor({0x1p24L, 1, -0x1p24L}));
  EXPECT_EQ(verdict_on(tensor({0})), "agree");
  EXPECT_EQ(verdict_on(tensor({1})), "agree");
  EXPECT_EQ(verdict_on(tensor({16})), "value");
}

TEST_F(JudgeTest, UndefinedResultsPassAndAreCounted) {
  expect_from(op("cast", {"x", Value::of(kInt8)}, Form::kMethod), tensor({1e9, 3.5}));
  EXPECT_EQ(verdict_on(tensor({42, 3}, kInt8)), "agree");
  EXPECT_EQ(judge_eager().unconstrained_elements, 1);
}

TEST_F(JudgeTest, StructureIsExact) {
  expect_from(op("add", {"x", 1}), tensor({1, 1}));
  EXPECT_EQ(verdict_on(tensor({2, 2}, kFloat64)), "dtype");
  EXPECT_EQ(verdict_on(tensor({2})), "shape");
  EXPECT_EQ(verdict_on(Value::tuple({tensor({2, 2})})), "type");
  Value ndarray = tensor({2, 2});
  ndarray.array->container = Container::kNdarray;
  EXPECT_EQ(verdict_on(ndarray), "type");
}

TEST_F(JudgeTest, APythonFloatIsNoInt) {
  expect_from(op("add", {1, 2}), tensor({0}));
  EXPECT_EQ(verdict_on(Value::integer(3)), "agree");
  EXPECT_EQ(verdict_on(Value::real(3)), "type");
}

TEST_F(JudgeTest, AViewMustShareMemoryAndACopyMustNot) {
  expect_from(function("transpose", {"x", 0, 0}), tensor({1, 2}));
  EXPECT_EQ(verdict_on(actual.arguments[0]), "agree");
  EXPECT_EQ(verdict_on(tensor({1, 2})), "alias");
  expect_from(function("clone", {"x"}), tensor({1, 2}));
  EXPECT_EQ(verdict_on(tensor({1, 2})), "agree");
  EXPECT_EQ(verdict_on(actual.arguments[0]), "alias");
}

TEST_F(JudgeTest, SharingIsJudgedByPlaceWhereAScalarMayStandForATensor) {
  const Dialect& numpy = builtin_dialect("numpy");
  const Value vector = tensor({1});
  Value ndarray = tensor({1});
  ndarray.array->container = Container::kNdarray;
  const Value scalar = Value::scalar(Container::kNumpyScalar, kFloat32, {Interval::exactly(1)});
  const Value zero_dim = Value::of(Array::zeros(kFloat32, {}));
  const Case test_case{.parameters = {"x", "y", "z"},
                       .body = {returns(node(Kind::kTuple, {op("add", {"x", 1}), "z"}))},
                       .calls = {nodes({zero_dim, ndarray, vector})}};
  const auto verdict_with = [&](const Value& second) {
    const std::vector<CallRecord> records = {
        {.result = Value::tuple({scalar, second}), .arguments = {zero_dim, tensor({1}), vector}}};
    return kind_of(judge(evaluate(test_case, numpy), records, records, {numpy, numpy.features}));
  };
  EXPECT_EQ(verdict_with(vector), "agree");
  EXPECT_EQ(verdict_with(tensor({1})), "alias");
}

TEST_F(JudgeTest, ALostWriteToAnArgumentIsAMutation) {
  expect_from(case_of({increase("x", 1)}, {tensor({1})}));
  EXPECT_EQ(verdict(), "agree");
  actual.arguments = {tensor({1})};
  EXPECT_EQ(verdict(), "mutation");
}

TEST_F(JudgeTest, ALostWriteToAGlobalIsAMutation) {
  Case test_case = case_of({named(Kind::kGlobal, "count"), increase("count", 1)}, {tensor({1})});
  test_case.preamble = {assign("count", 0)};
  expect_from(test_case);
  EXPECT_EQ(verdict(), "agree");
  actual.globals.collection->set("count", Value::integer(0));
  EXPECT_EQ(verdict(), "mutation");
}

TEST_F(JudgeTest, GradientsFollowTheCotangentAndTheSubgradientOfLeastNorm) {
  const Value x = tensor({3, -3, 0});
  x.array->requires_grad = true;
  expect_from(op("abs", {"x"}), x);
  const auto verdict_on_gradient = [this](Value gradient) {
    actual.gradients = {std::move(gradient)};
    return verdict();
  };
  EXPECT_EQ(verdict_on_gradient(tensor({0.25, -0.5, 0})), "agree");
  EXPECT_EQ(verdict_on_gradient(tensor({0.25, -0.5, 0.75})), "gradient");
  EXPECT_EQ(verdict_on_gradient(tensor({0.5, -0.25, 0})), "gradient");
  EXPECT_EQ(verdict_on_gradient({}), "gradient");
}

TEST_F(JudgeTest, ErrorsAreComparedWithTheEagerStage) {
  expect_from(op("neg", {"x"}), tensor({1}));
  const CallRecord returned = actual;
  const CallRecord refusal = raised("not implemented for this dtype");
  EXPECT_EQ(kind_of(judge_after(refusal)), "missing-error");
  actual = refusal;
  EXPECT_EQ(kind_of(judge_after(returned)), "raises");
  EXPECT_EQ(verdict(), "agree");
  EXPECT_EQ(judge_eager().refused_call, 0);
  actual = raised("INTERNAL ASSERT FAILED");
  EXPECT_EQ(verdict(), "raises");
}

TEST_F(JudgeTest, AnInvalidCallMustRaise) {
  expect_from(op("add", {"x", tensor({1, 2, 3})}), tensor({1, 2}));
  EXPECT_EQ(verdict_on(tensor({2, 4})), "missing-error");
  actual = raised("the shapes differ");
  EXPECT_EQ(verdict(), "agree");
}

}  // namespace
}  // namespace tensorsift::builders
