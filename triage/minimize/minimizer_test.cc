#include "triage/minimize/minimizer.h"

#include <gmock/gmock.h>

#include "reference/interpreter/test_builders.h"
#include "triage/identity/signature.h"
#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

using namespace builders;
using testing::HasSubstr;

const Dialect& torch() { return builtin_dialect("torch"); }

// A framework that is wrong wherever `is_wrong` holds for an operator's result.
Check wrong_when(const char* name, bool (*is_wrong)(const Array&)) {
  return [=](const Case& test_case, const Evaluation&) {
    std::optional<Divergence> divergence;
    const auto on_value = [&](int call, const Node& node, const Value& value) {
      if (node.kind == Kind::kApply && node.name == name && is_wrong(*value.array) && !divergence) {
        divergence = Divergence{.kind = DivergenceKind::kValue, .call = call};
      }
    };
    evaluate(test_case, torch(), {.on_value = on_value});
    return divergence ? CheckResult::fail(*divergence) : CheckResult::pass();
  };
}

Case minimized(const Case& test_case, const Check& check) {
  Minimizer minimizer(test_case, check(test_case, {}).divergence(), torch(), check,
                      Deadline::max());
  minimizer.shrink_all();
  return with_tidy_names(minimizer.best());
}

Case long_case(DType dtype, int length) {
  const Node branch =
      node(Kind::kIf, {op("gt", {named(Kind::kAttribute, "ndim", {"a"}), 0}),
                       block({assign("b", function("tanh", {"a"}))}), block({assign("b", "a")})});
  return case_of({assign("a", op("mul", {"x", 3})), branch, assign("c", op("sub", {"b", "x"})),
                  returns(node(Kind::kTuple, {"a", "c"}))},
                 {tensor(Numbers(length, 0.25), dtype), tensor(Numbers(length, 5), dtype)});
}

TEST(Minimizer, LeavesOneOperatorOnOnePlainElement) {
  const Case result = minimized(long_case(DType::kFloat64, 40),
                                wrong_when("tanh", [](const Array&) { return true; }));
  EXPECT_EQ(print_snippet(result, torch()),
            "import torch\n\n\ndef f(x):\n    return torch.tanh(x)\n\n\n"
            "def inputs():\n    return [(torch.tensor([1.0], dtype=torch.float32),)]\n");
}

TEST(Minimizer, ReplacesRepeatedOperatorsAndInlinesNumbers) {
  // Wrong wherever one operator is applied twice.
  const Check check = [](const Case& test_case, const Evaluation&) {
    std::multiset<std::string> names;
    for (const Application& use : evaluate(test_case, torch()).applications) names.insert(use.name);
    const bool repeats =
        std::ranges::any_of(names, [&](const std::string& name) { return names.count(name) > 1; });
    return repeats ? CheckResult::fail({.kind = DivergenceKind::kAlias}) : CheckResult::pass();
  };
  const Node repeated = function("cumsum", {"y", "axis"});
  const Case result = minimized(case_of({assign("y", "x"), assign("axis", 0),
                                         returns(node(Kind::kTuple, {repeated, repeated}))},
                                        {tensor({1, 2})}),
                                check);
  EXPECT_THAT(print_snippet(result, torch()), HasSubstr("def f(x):\n    return x + x, x + x\n"));
}

TEST(Minimizer, KeepsTheLengthAndDTypeThatTheFaultNeeds) {
  const auto is_wrong = [](const Array& x) {
    return x.size() >= 16 && x.dtype == DType::kBFloat16;
  };
  const Case result = minimized(long_case(DType::kBFloat16, 67), wrong_when("tanh", is_wrong));
  EXPECT_THAT(print_snippet(result, torch()),
              HasSubstr("[(torch.full((16,), 1.0, dtype=torch.bfloat16),)]"));
}

TEST(Minimizer, CountsTheTurnsOfALoopInPlaceOfAList) {
  // Wrong wherever a loop does something.
  const Check check = [](const Case& test_case, const Evaluation&) {
    const bool loops = std::ranges::any_of(test_case.body, [](const Node& statement) {
      return statement.kind == Kind::kFor && !statement.children[1].children.empty();
    });
    return loops ? CheckResult::fail({.kind = DivergenceKind::kValue}) : CheckResult::pass();
  };
  const Node append = node(Kind::kCall, {named(Kind::kAttribute, "append", {"items"}), "x"});
  const Case listing =
      case_of({assign("items", node(Kind::kList, {})),
               named(Kind::kFor, "i",
                     {node(Kind::kCall, {"range", 3}), block({node(Kind::kEvaluate, {append})})}),
               returns("items")},
              {tensor({1})});
  Minimizer minimizer(listing, {.kind = DivergenceKind::kValue}, torch(), check, Deadline::max());
  drop_collections(minimizer);
  const std::string text = print_snippet(minimizer.best(), torch());
  EXPECT_THAT(text, HasSubstr("        x0 = x0 + x0\n"));
  EXPECT_THAT(text, testing::Not(HasSubstr("append")));
}

TEST(Minimizer, KeepsTheEarlierCallOfAStaleCache) {
  const Check second_call_is_wrong = [](const Case& test_case, const Evaluation&) {
    return test_case.calls.size() > 1 && test_case.statement_count() > 0
               ? CheckResult::fail({.kind = DivergenceKind::kValue, .call = 1})
               : CheckResult::pass();
  };
  const Case result = minimized(long_case(DType::kFloat32, 3), second_call_is_wrong);
  EXPECT_EQ(result.calls.size(), 2);
  EXPECT_EQ(result.statement_count(), 1);
}

TEST(Minimizer, TurnsALoopIntoCallsIfTheFaultNeedsOnlyASecondTurn) {
  const Check check = [](const Case& test_case, const Evaluation&) {
    int uses = 0;
    const auto count = [&uses](int, const Node& node, const Value&) {
      uses += node.name == "tanh";
    };
    evaluate(test_case, torch(), {.on_value = count});
    return uses > 1 ? CheckResult::fail({}) : CheckResult::pass();
  };
  const Node loop =
      named(Kind::kFor, "i",
            {node(Kind::kCall, {"range", 3}), block({assign("x", function("tanh", {"x"}))})});
  Minimizer minimizer(case_of({loop, returns("x")}, {tensor({1})}), {}, torch(), check,
                      Deadline::max());
  repeated_code_to_calls(minimizer);
  EXPECT_EQ(minimizer.best().calls.size(), 3);
  EXPECT_EQ(minimizer.best().statement_count(), 1);
}

TEST(Minimizer, MayTraceOnlyTheSignOfAnInfinityToThatOfAZero) {
  const Divergence zero{.is_within_tolerance = true, .is_only_in_signs = true};
  EXPECT_FALSE(has_shrunk_to_rounding({.is_only_in_signs = true}, zero));
  EXPECT_TRUE(has_shrunk_to_rounding({}, zero));
  EXPECT_TRUE(has_shrunk_to_rounding({.is_only_in_signs = true}, {.is_within_tolerance = true}));
}

TEST(Minimizer, DoesNotDriftToAnotherKindOfFailure) {
  const Check check = [](const Case& test_case, const Evaluation&) {
    return CheckResult::fail({.kind = test_case.statement_count() >= 3 ? DivergenceKind::kValue
                                                                       : DivergenceKind::kCrash});
  };
  EXPECT_EQ(minimized(long_case(DType::kFloat32, 3), check).statement_count(), 3);
}

TEST(Minimizer, TakesNoCaseOfWhichNothingIsKnown) {
  const Check check = [](const Case& test_case, const Evaluation&) {
    return test_case.statement_count() >= 3 ? CheckResult::fail({})
                                            : CheckResult::unknown("refused");
  };
  EXPECT_EQ(minimized(long_case(DType::kFloat32, 3), check).statement_count(), 3);
}

TEST(Minimizer, StopsAtItsDeadline) {
  const Case original = long_case(DType::kFloat32, 3);
  Minimizer minimizer(original, {.kind = DivergenceKind::kValue}, torch(),
                      wrong_when("tanh", [](const Array&) { return true; }), Deadline::min());
  minimizer.shrink_all();
  EXPECT_EQ(minimizer.best().statement_count(), original.statement_count());
}

TEST(Edits, ReferenceValuesStandInForAnExpressionOnEveryCall) {
  const Case original =
      case_of({returns(op("add", {op("mul", {"x", 3}), 1}))}, {tensor({1}), tensor({2})});
  const std::array<const Node*, 1> product = {original.body[0].children[0].children.data()};
  const Case patched = with_reference_values(original, product, torch()).value();
  EXPECT_EQ(patched.statement_count(), 1);
  EXPECT_EQ(numbers_of(patched.calls[1].at(0).value), Numbers{6});
  EXPECT_EQ(numbers_of(evaluate(patched, torch()).calls[1].result), Numbers{7});
}

std::string error_signature(const std::string& message, const std::string& where) {
  return signature_of(
      {"torch:inductor", raises_divergence(0, {.message = message, .where = where})}, {});
}

TEST(Signature, IgnoresWhatVariesBetweenOccurrencesOfAnError) {
  const std::string first =
      error_signature("size (2, 3) of 'tmp4' does not fit torch.int8 in /a/b.cpp", "f.py:g");
  EXPECT_EQ(first, error_signature("size (17,) of 'x' does not fit torch.float32 in /c/d.cpp\nmore",
                                   "f.py:g"));
  EXPECT_NE(first,
            error_signature("size (2, 3) of 'tmp4' does not fit torch.int8 in /a/b.cpp", "f.py:h"));
  EXPECT_NE(first, error_signature("stride (2, 3) of 'tmp4' is negative", "f.py:g"));
}

TEST(Signature, TakesNumpyArraysAndScalarsOfBoolsAndIntegersAsOne) {
  const auto signature = [](const char* key) {
    return signature_of({"torch:dynamo", {.kind = DivergenceKind::kDType}}, {key});
  };
  EXPECT_EQ(signature("sin(ndarray:bool)"), signature("sin(numpy:int)"));
  EXPECT_NE(signature("sin(ndarray:float)"), signature("sin(numpy:int)"));
}

// Known-findings files hold ids. These are FNV-1a's published test vectors.
TEST(Signature, IdsNeverChange) {
  EXPECT_EQ(id_of("a"), "e40c292c");
  EXPECT_EQ(id_of("foobar"), "bf9cf968");
}

}  // namespace
}  // namespace tensorsift
