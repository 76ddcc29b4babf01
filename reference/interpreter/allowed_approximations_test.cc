#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "reference/interpreter/test_builders.h"

namespace tensorsift::builders {
namespace {

Interval first_result(const Dialect& dialect, const Node& expression, const Value& x) {
  const Evaluation evaluation = evaluate(case_of({returns(expression)}, {x}), dialect);
  const Array& result = *evaluation.calls[0].result.array;
  return as_stored(result[0].real, result.dtype);
}

Interval first_result(const char* dialect, const Node& expression, const Value& x) {
  return first_result(builtin_dialect(dialect), expression, x);
}

TEST(AllowedApproximations, ALayerNormMayRoundAMeanWhoseSumIsExact) {
  const Node normalized = function("layer_norm", {"x"});
  const Interval allowed = first_result("torch", normalized, tensor({0, 1, -1, 0}));
  EXPECT_TRUE(allowed.contains(2e-8L));
  EXPECT_FALSE(allowed.contains(1e-6L));
}

TEST(AllowedApproximations, Tf32CutsFactorsToElevenBits) {
  const Node square = function("dot", {"x", "x"});
  const Value x = tensor({1 + 0x1p-11L});
  const Interval allowed = first_result("jax_cuda", square, x);
  EXPECT_EQ(allowed.low, 1);
  EXPECT_EQ(allowed.high, (1 + 0x1p-10L) * (1 + 0x1p-10L));
  EXPECT_FALSE(first_result("jax", square, x).contains(1));
  EXPECT_FALSE(first_result("torch_cuda", square, x).contains(1));
}

TEST(AllowedApproximations, Tf32LeavesShortFactorsAndFloat64Exact) {
  const Node square = function("dot", {"x", "x"});
  EXPECT_TRUE(first_result("jax_cuda", square, tensor({1025})).is_point());
  EXPECT_TRUE(first_result("jax_cuda", square, tensor({1 + 0x1p-11L}, DType::kFloat64)).is_point());
}

TEST(AllowedApproximations, OnlyPyTorchsProductsMayFlushBFloat16) {
  const auto may_vanish = [](const char* name, DType dtype) {
    return first_result("torch", function(name, {"x", "x"}), tensor({0x1p-65L}, dtype)).contains(0);
  };
  EXPECT_TRUE(may_vanish("matmul", DType::kBFloat16));
  EXPECT_FALSE(may_vanish("matmul", DType::kFloat32));
  EXPECT_FALSE(may_vanish("mul", DType::kBFloat16));
}

TEST(AllowedApproximations, Tf32ReachesGradients) {
  Value x = tensor({1025});
  x.array->requires_grad = true;
  const Case test_case = case_of({returns(function("dot", {"x", "x"}))}, {x});
  const auto gradient = [&](const char* dialect) {
    return (*evaluate(test_case, builtin_dialect(dialect)).calls[0].gradients[0].array)[0].real;
  };
  // The cotangent is 1/4, and may be off by a part in 1024.
  EXPECT_TRUE(gradient("jax_cuda").contains(512.5L + 0.5L));
  EXPECT_FALSE(gradient("jax_cuda").contains(512.5L + 2));
  EXPECT_FALSE(gradient("jax").contains(512.5L + 0.5L));
}

TEST(AllowedApproximations, AnInfiniteGradientMayReachWhatAMaximumPassedOver) {
  Value x = tensor({1, -3});
  x.array->requires_grad = true;
  const Node largest =
      function("amax", {"x", Node::literal({}), Node::literal(Value::boolean(false))});
  const Evaluation evaluation =
      evaluate(case_of({returns(function("logit", {largest}))}, {x}), builtin_dialect("torch"));
  EXPECT_TRUE((*evaluation.calls[0].gradients[0].array)[1].real.may_be_nan);
}

TEST(AllowedApproximations, AGradientAtATieIsFreeOnlyWhereTheDialectLeavesItOpen) {
  struct Row {
    Node expression;
    Wide share;
  };
  Value x = tensor({0, -1, 0, 0});
  x.array->requires_grad = true;
  for (const auto& [expression, share] :
       {Row{function("relu", {"x"}), 0}, Row{function("abs", {"x"}), 0},
        Row{function("maximum", {"x", function("zeros_like", {"x"})}), 0.5},
        Row{function("amax", {"x", Node::literal({}), Node::literal(Value::boolean(false))}),
            1 / 3.0L}}) {
    const Case test_case = case_of({returns(expression)}, {x});
    const auto gradient = [&](const char* dialect) {
      return (*evaluate(test_case, builtin_dialect(dialect)).calls[0].gradients[0].array)[0].real;
    };
    // The cotangent is 1/4.
    EXPECT_TRUE(gradient("torch").contains(share / 4)) << expression.name;
    EXPECT_FALSE(gradient("torch").contains(share / 4 + 0.01L)) << expression.name;
    EXPECT_TRUE(gradient("jax").contains(share / 4 + 0.01L)) << expression.name;
  }
}

TEST(AllowedApproximations, OnlyXlaMayDivideAScalarThroughTheReciprocal) {
  for (const char* dialect : {"torch", "paddle", "oneflow", "numpy", "engine", "jax"}) {
    EXPECT_EQ(first_result(dialect, op("div", {41.0, "x"}), tensor({41})).is_point(),
              dialect != std::string("jax"))
        << dialect;
  }
}

TEST(AllowedApproximations, AGpuDividesWithinTwoUlps) {
  const Node half = op("div", {"x", 2.0});
  EXPECT_EQ(first_result("torch_cuda", half, tensor({2})).high, 1 + 0x1p-22L);
  EXPECT_TRUE(first_result("torch_cuda", half, tensor({2}, DType::kFloat64)).is_point());
  EXPECT_TRUE(first_result("torch", half, tensor({2})).is_point());
}

TEST(AllowedApproximations, TheEngineOnAGpuHasCudasBudgetForErfcAlone) {
  const auto highest = [](const char* dialect, const char* name) {
    return first_result(dialect, function(name, {"x"}), tensor({2}, DType::kFloat64)).high;
  };
  EXPECT_GT(highest("engine_cuda", "erfc"), highest("engine", "erfc"));
  EXPECT_EQ(highest("engine_cuda", "erf"), highest("engine", "erf"));
}

TEST(AllowedApproximations, ConstantsMayBeFoldedOnlyWhereTheDialectSaysSo) {
  const Dialect strict =
      make_dialect(nlohmann::json::parse(R"({"extends": "jax", "folds_constants": false})"));
  struct Row {
    Node expression;
    Wide x;
    Wide folded;
  };
  const std::vector<Row> rows = {
      // 2^24 + 1 is no float32, so the folded constant loses the 1.
      {op("add", {op("add", {"x", 0x1p24}), 1.0}), -0x1p24L, 0},
      {op("sub", {op("sub", {"x", 0x1p24}), 1.0}), 0x1p24L, 0},
      {op("add", {op("sub", {0x1p24, "x"}), 1.0}), 0x1p24L, 0},
      {op("mul", {op("mul", {"x", 0x1p100}), 0x1p100}), 0x1p-120L, kInfinity},
      {op("div", {op("mul", {0x1p100, "x"}), 0x1p-100}), 0x1p-120L, kInfinity},
  };
  for (const Row& row : rows) {
    EXPECT_TRUE(first_result("jax", row.expression, tensor({row.x})).contains(row.folded));
    EXPECT_FALSE(first_result(strict, row.expression, tensor({row.x})).contains(row.folded));
  }
}

TEST(AllowedApproximations, FoldingLeavesExactChainsAndMixedOnesExact) {
  EXPECT_EQ(first_result("jax", op("add", {op("add", {"x", 2.0}), 3.0}), tensor({1})).point(), 6);
  const Interval mixed = first_result("jax", op("mul", {op("add", {"x", 2.0}), 3.0}), tensor({1}));
  EXPECT_TRUE(mixed.is_point());
  EXPECT_EQ(mixed.point(), 9);
}

}  // namespace
}  // namespace tensorsift::builders
