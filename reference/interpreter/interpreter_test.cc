#include <gtest/gtest.h>

#include "reference/interpreter/test_builders.h"
#include "reference/language/errors.h"

namespace tensorsift::builders {
namespace {

using Status = CallRecord::Status;

std::vector<CallRecord> calls_of(const Case& test_case, const char* dialect = "torch") {
  return evaluate(test_case, builtin_dialect(dialect)).calls;
}

CallRecord run(Terms body, const char* dialect = "torch") {
  return calls_of(case_of(body, {tensor({1, 2, 3})}), dialect)[0];
}

Node call(Terms parts) { return node(Kind::kCall, parts); }
Node attribute(const Term& base, const char* name) { return named(Kind::kAttribute, name, {base}); }
Node item(const Term& base, const Term& index) { return node(Kind::kItem, {base, index}); }
Node define(const char* name, Terms parameters, Terms body) {
  return named(Kind::kDef, name, {node(Kind::kTuple, parameters), block(body)});
}
Node branch(const Term& condition, Terms then, Terms otherwise = {}) {
  return node(Kind::kIf, {condition, block(then), block(otherwise)});
}
// True or false at x = 1, as the exponential is not promised to the last bit.
Node exp_exceeds_e() { return op("gt", {function("exp", {"x"}), 2.718281828}); }

TEST(Interpreter, EachCallTakesItsOwnBranch) {
  const auto calls = calls_of(case_of({branch(op("gt", {"x", 0}), {returns(1)}), returns(2)},
                                      {tensor({5}), tensor({-5}), tensor({kNaN})}));
  EXPECT_EQ(numbers_of(calls[0].result), Numbers{1});
  EXPECT_EQ(numbers_of(calls[1].result), Numbers{2});
  EXPECT_EQ(numbers_of(calls[2].result), Numbers{2});
}

TEST(Interpreter, AReturnLeavesALoop) {
  const Node body = block({increase("total", "i"), branch(op("eq", {"i", 3}), {returns("total")})});
  const CallRecord record =
      run({assign("total", 0), named(Kind::kFor, "i", {call({"range", 10}), body}), returns(-1)});
  EXPECT_EQ(numbers_of(record.result), Numbers{6});
}

TEST(Interpreter, AComprehensionGivesAList) {
  const CallRecord record = run({returns(
      named(Kind::kComprehension, "i", {op("mul", {item("x", "i"), "i"}), call({"range", 3})}))});
  EXPECT_EQ(record.result.kind, Value::Kind::kList);
  EXPECT_EQ(numbers_of(record.result), (Numbers{0, 2, 6}));
}

TEST(Interpreter, AConditionalEvaluatesOneSide) {
  const Node chosen = node(Kind::kConditional, {node(Kind::kNot, {0}), 7, item("x", 9)});
  EXPECT_EQ(numbers_of(run({returns(chosen)}).result), Numbers{7});
}

TEST(Interpreter, AClosureSeesLaterAssignments) {
  const CallRecord record =
      run({assign("k", 1), define("g", {"v"}, {returns(op("mul", {"v", "k"}))}), assign("k", 10),
           returns(call({"g", "x"}))});
  EXPECT_EQ(numbers_of(record.result), (Numbers{10, 20, 30}));
}

TEST(Interpreter, AnAssignmentThatNeverRunsStillHidesAnOuterVariable) {
  EXPECT_THROW(
      run({define("g", {}, {branch(0, {increase("x", 1)}), returns("x")}), returns(call({"g"}))}),
      Unmodelled);
}

TEST(Interpreter, ANegativeWidthIsOutsideTheLanguage) {
  EXPECT_EQ(numbers_of(run({returns(function("hardshrink", {"x", 1.5}))}).result),
            (Numbers{0, 2, 3}));
  EXPECT_THROW(run({returns(function("hardshrink", {"x", -1.5}))}), Unmodelled);
}

TEST(Interpreter, HeavisideAtZeroHasTheGradientOfItsSecondOperand) {
  const Value x = tensor({0, 1});
  x.array->requires_grad = true;
  const CallRecord record = calls_of(case_of({returns(function("heaviside", {"x", "x"}))}, {x}))[0];
  EXPECT_TRUE((*record.gradients[0].array)[0].real.contains(0.25));
  EXPECT_FALSE((*record.gradients[0].array)[0].real.contains(0));
  EXPECT_FALSE((*record.gradients[0].array)[1].real.contains(0.5));
}

TEST(Interpreter, MissingArgumentsTakeTheirDefaults) {
  const Node a{.kind = Kind::kVariable, .name = "a", .value = Value::integer(7)};
  const Node b{.kind = Kind::kVariable, .name = "b", .value = Value::integer(2)};
  const Node g = define("g", {a, b}, {returns(op("sub", {"a", "b"}))});
  EXPECT_EQ(numbers_of(run({g, returns(call({"g"}))}).result), Numbers{5});
  EXPECT_EQ(numbers_of(run({g, returns(call({"g", 3}))}).result), Numbers{1});
}

TEST(Interpreter, AHandlerThatCouldCatchARefusalIsOutsideTheLanguage) {
  const auto guarded = [](const char* handled) {
    return run(
        {named(Kind::kTry, handled, {block({assign("x", op("remainder", {"x", 2}))}), block({})}),
         returns("x")});
  };
  EXPECT_THROW(guarded("ZeroDivisionError"), Unmodelled);
  EXPECT_EQ(guarded("KeyError").status, Status::kReturned);
}

TEST(Interpreter, AnAxisMustBeAnIntegerEvenIfItIsIgnored) {
  const auto norm_along = [](const Term& axis) {
    const Value yes = Value::boolean(true);
    return run({returns(function("p_norm", {"x", 2.0, axis, 0.0, yes, yes}))}, "engine");
  };
  EXPECT_EQ(norm_along(0).status, Status::kReturned);
  EXPECT_THROW(norm_along(0.0), Unmodelled);
}

TEST(Interpreter, APythonComplexTakesANumpyFloat64ForAFloat) {
  const Value python =
      Value::scalar(Container::kPythonScalar, DType::kComplex128, {Interval::exactly(1)});
  const Value numpy =
      Value::scalar(Container::kNumpyScalar, DType::kFloat64, {Interval::exactly(1)});
  EXPECT_TRUE(run({returns(op("add", {numpy, python}))}).result.is(Container::kNumpyScalar));
  EXPECT_TRUE(run({returns(op("add", {python, numpy}))}).result.is(Container::kPythonScalar));
  EXPECT_THROW(run({returns(op("div", {python, numpy}))}), Unmodelled);

  // In NumPy this element is an np.float64, and an argument like it would be an array.
  const Case with_element =
      case_of({returns(op("add", {python, item("x", 0)}))}, {tensor({1}, DType::kFloat64)});
  EXPECT_THROW(calls_of(with_element, "numpy"), Unmodelled);
  EXPECT_TRUE(calls_of(with_element, "torch")[0].result.is_tensor());
}

TEST(Interpreter, NonlocalWritesToTheEnclosingFrame) {
  const Node bump = node(Kind::kEvaluate, {call({"bump"})});
  const CallRecord record =
      run({assign("n", 0), define("bump", {}, {named(Kind::kNonlocal, "n"), increase("n", 1)}),
           bump, bump, returns("n")});
  EXPECT_EQ(numbers_of(record.result), Numbers{2});
}

TEST(Interpreter, EachCallRecordsTheGlobalsAsItLeftThem) {
  Case test_case = case_of(
      {node(Kind::kEvaluate, {call({attribute("log", "append"), "x"})}), returns("log")}, {4, 5});
  test_case.preamble = {assign("log", node(Kind::kList, {}))};
  const auto calls = calls_of(test_case);
  EXPECT_EQ(numbers_of(calls[0].globals), Numbers{4});
  EXPECT_EQ(numbers_of(calls[0].result), Numbers{4});
  EXPECT_EQ(numbers_of(calls[1].globals), (Numbers{4, 5}));
}

TEST(Interpreter, AnUndecidedBranchSpoilsLaterCallsOnlyThroughSharedState) {
  Case test_case =
      case_of({branch(exp_exceeds_e(), {returns(1)}), returns(2)}, {tensor({1}), tensor({3})});
  EXPECT_EQ(calls_of(test_case)[0].status, Status::kUndecided);
  EXPECT_EQ(calls_of(test_case)[1].status, Status::kReturned);
  test_case.preamble = {assign("count", 0)};
  EXPECT_EQ(calls_of(test_case)[1].status, Status::kUndecided);
}

TEST(Interpreter, AnUndecidedIndexIsInconclusive) {
  const Node index = call({"int", item(exp_exceeds_e(), 0)});
  EXPECT_EQ(run({returns(item("x", index))}).status, Status::kUndecided);
}

TEST(Interpreter, ErrorsHaveTheirPythonClass) {
  EXPECT_EQ(run({returns(item("x", 3))}).error.type, "IndexError");
  EXPECT_EQ(run({returns(op("remainder", {1, 0}))}).error.type, "ZeroDivisionError");
  EXPECT_EQ(run({assign(node(Kind::kTuple, {"a", "b"}), attribute("x", "shape"))}).error.type,
            "ValueError");
}

TEST(Interpreter, AHandlerCatchesOnlyItsClass) {
  const auto guarded = [](const char* caught) {
    return run({named(Kind::kTry, caught, {block({returns(item("x", 3))}), block({returns(7)})})});
  };
  EXPECT_EQ(numbers_of(guarded("IndexError").result), Numbers{7});
  EXPECT_EQ(numbers_of(guarded("Exception").result), Numbers{7});
  EXPECT_EQ(guarded("KeyError").status, Status::kRaised);
}

TEST(Interpreter, PythonArithmeticFollowsPython) {
  const Value yes = Value::boolean(true);
  const Node results = node(Kind::kTuple, {op("floor_divide", {-7, 2}), op("remainder", {-7, 2}),
                                           op("add", {yes, yes}), op("floor_divide", {1.0, 0.1})});
  EXPECT_EQ(numbers_of(run({returns(results)}).result), (Numbers{-4, 1, 2, 9}));
}

TEST(Interpreter, SizeIsAPropertyOrAMethodByDialect) {
  const Node read = returns(op("add", {"x", attribute("x", "size")}));
  const Node called = returns(call({attribute("x", "size")}));
  EXPECT_EQ(numbers_of(run({read}, "engine").result), (Numbers{4, 5, 6}));
  EXPECT_EQ(run({called}, "engine").error.type, "TypeError");
  EXPECT_EQ(run({read}, "torch").status, Status::kRaised);
  EXPECT_EQ(numbers_of(run({called}, "torch").result), Numbers{3});
}

TEST(Interpreter, AttributesHaveTheDialectsTypes) {
  const Node numel = returns(call({attribute("x", "numel")}));
  EXPECT_TRUE(run({numel}, "engine").result.is_tensor());
  EXPECT_TRUE(run({numel}, "torch").result.is(Container::kPythonScalar));
  EXPECT_EQ(run({numel}, "numpy").error.type, "AttributeError");
  EXPECT_EQ(run({returns(attribute("x", "shape"))}, "engine").result.kind, Value::Kind::kList);
  EXPECT_EQ(run({returns(attribute("x", "shape"))}, "torch").result.kind, Value::Kind::kTuple);
}

TEST(Interpreter, AnUpdateWritesOrRebindsByDialect) {
  for (const auto& [dialect, argument] :
       {std::pair{"torch", Numbers{2, 3, 4}}, {"numpy", {2, 3, 4}}, {"engine", {1, 2, 3}}}) {
    const CallRecord record = run({increase("x", 1), returns("x")}, dialect);
    EXPECT_EQ(numbers_of(record.result), (Numbers{2, 3, 4})) << dialect;
    EXPECT_EQ(numbers_of(record.arguments[0]), argument) << dialect;
  }
}

TEST(Interpreter, NumpyRefusesASignedUpdateOfAnUnsignedArray) {
  const auto update = [](DType target, DType amount, const char* dialect) {
    Case test_case = case_of({increase("x", "y"), returns("x")}, {});
    test_case.parameters.emplace_back("y");
    test_case.calls = {nodes({tensor({1}, target), tensor({2}, amount)})};
    return calls_of(test_case, dialect)[0];
  };
  EXPECT_EQ(update(DType::kUInt8, DType::kInt8, "numpy").status, Status::kRaised);
  EXPECT_EQ(numbers_of(update(DType::kInt8, DType::kUInt8, "numpy").result), Numbers{3});
  EXPECT_EQ(numbers_of(update(DType::kUInt8, DType::kUInt8, "numpy").result), Numbers{3});
  EXPECT_EQ(numbers_of(update(DType::kUInt8, DType::kInt8, "torch").result), Numbers{3});
}

TEST(Interpreter, AnUpdateInPlaceCannotRaiseTheCategory) {
  const Case test_case = case_of({increase("x", 0.5), returns("x")}, {tensor({1}, DType::kInt32)});
  EXPECT_EQ(calls_of(test_case, "torch")[0].status, Status::kRaised);
  EXPECT_EQ(numbers_of(calls_of(test_case, "engine")[0].result), Numbers{1.5});
}

TEST(Interpreter, AWriteLeavesTheCaseItselfUnchanged) {
  const Case test_case = case_of({increase("x", 1)}, {tensor({1})});
  calls_of(test_case);
  EXPECT_EQ(numbers_of(test_case.calls[0][0].value), Numbers{1});
}

TEST(Interpreter, AHugeNegativePowerOfMinusInfinityIsZero) {
  EXPECT_EQ(
      numbers_of(run({returns(op("pow", {tensor({-kInfinity}), tensor({-0x1p63L})}))}).result),
      Numbers{0});
}

TEST(Interpreter, ANarrowOperandLimitsTheGradientOfAWideOne) {
  const auto gradient_width = [](DType other) {
    const Value x = tensor({3.6292467L}, other);
    const Value y = tensor({1}, DType::kFloat64);
    x.array->requires_grad = y.array->requires_grad = true;
    const Case angle{.parameters = {"x", "y"},
                     .body = nodes({returns(function("atan2", {"x", "y"}))}),
                     .calls = {nodes({x, y})}};
    const Interval gradient = (*calls_of(angle)[0].gradients[1].array)[0].real;
    return gradient.high - gradient.low;
  };
  EXPECT_LT(gradient_width(DType::kFloat64), 1e-14);
  EXPECT_GT(gradient_width(DType::kFloat32), 1e-8);
  EXPECT_LT(gradient_width(DType::kFloat32), 1e-6);
}

TEST(Interpreter, WhatNoFrameworkPromisesIsUnmodelled) {
  const auto part = [](int start, int stop) {
    return item("x", node(Kind::kSlice, {start, stop, Value{}}));
  };
  EXPECT_THROW(run({assign(part(1, 3), part(0, 2))}), Unmodelled);
  EXPECT_THROW(run({returns("nowhere")}), Unmodelled);
  // PyTorch skips an empty vector before it looks at the axis.
  EXPECT_THROW(run({returns(function("cat", {node(Kind::kList, {tensor({})}), -2}))}), Unmodelled);
  EXPECT_THROW(run({returns(function("no_such_operator", {"x"}))}), Unmodelled);
  EXPECT_THROW(run({define("g", {}, {returns(call({"g"}))}), returns(call({"g"}))}), Unmodelled);
}

TEST(Features, OfPaddlesTracerHoldASubscriptWriteButNoInPlaceOperator) {
  const Dialect& paddle = builtin_dialect("paddle");
  const auto suits = [&paddle](const char* stage, const Node& write) {
    const Case test_case = case_of({write, returns("x")}, {tensor({1, 2})});
    return paddle.features_of(stage).covers(evaluate(test_case, paddle).used);
  };
  const Node item_write = assign(node(Kind::kItem, {"x", 0}), 5.0);
  const Node in_place = node(Kind::kEvaluate, {op("add", {"x", "x"}, Form::kInplace)});
  EXPECT_TRUE(suits("sot", item_write));
  EXPECT_FALSE(suits("ast", item_write));
  EXPECT_FALSE(suits("sot", in_place));
  EXPECT_TRUE(suits("eager", in_place));
}

}  // namespace
}  // namespace tensorsift::builders
