// The verifier's own laws on enclosures: they hold what any correct evaluation gives. The functions
// of the C library are held against exact values in reference/probe/.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "properties/case_gen.h"
#include "reference/interpreter/test_builders.h"
#include "reference/judge/judge.h"

namespace tensorsift {
namespace {

using namespace builders;

// Of any sign, with every bit in use, and far enough apart in size for sums to cancel and absorb.
rc::Gen<float> any_float() {
  return rc::gen::resize(
      100, rc::gen::apply([](int bits, int exponent) { return std::ldexp(1.0F * bits, exponent); },
                          rc::gen::inRange(-(1 << 24), 1 << 24), rc::gen::inRange(-36, -12)));
}

Value tensor_of(const std::vector<float>& values) { return tensor({values.begin(), values.end()}); }

// Whether the reference allows `result`, once it is stored as a float32.
bool allows(const Node& expression, const std::vector<float>& x, const std::vector<float>& y,
            Wide result) {
  const Dialect& dialect = builtin_dialect("torch");
  const Case test_case{.parameters = {"x", "y"},
                       .body = {returns(expression)},
                       .calls = {{Node::literal(tensor_of(x)), Node::literal(tensor_of(y))}}};
  const Value allowed = evaluate(test_case, dialect).calls[0].result;
  const Value actual = tensor({result});
  actual.array->shape = allowed.array->shape;
  actual.array->strides = allowed.array->strides;
  return is_allowed(allowed, actual, dialect);
}

void expect_holds(const std::function<void()>& law) {
  EXPECT_EQ(first_counterexample(law, 1, 500).value_or(""), "");
}

// One step of a chain: the value so far, and x or y.
struct Step {
  char symbol;
  bool takes_y;
};

template <typename Number>
Number computed(const std::vector<Step>& steps, Number x, Number y) {
  Number value = x;
  for (const auto [symbol, takes_y] : steps) {
    const Number other = takes_y ? y : x;
    value = symbol == '+'   ? value + other
            : symbol == '-' ? value - other
            : symbol == '*' ? value * other
                            : value / other;
  }
  return value;
}

TEST(Enclosures, HoldAChainInAnyPrecision) {
  const auto step =
      rc::gen::construct<Step>(rc::gen::element('+', '-', '*', '/'), rc::gen::arbitrary<bool>());
  const std::map<char, const char*> names = {
      {'+', "add"}, {'-', "sub"}, {'*', "mul"}, {'/', "div"}};
  expect_holds([&] {
    const float x = *any_float();
    const float y = *any_float();
    const auto steps = *rc::gen::container<std::vector<Step>>(*rc::gen::inRange(1, 7), step);
    Node chain = Node::variable("x");
    for (const auto [symbol, takes_y] : steps)
      chain = op(names.at(symbol), {chain, takes_y ? "y" : "x"});
    RC_ASSERT(allows(chain, {x}, {y}, computed<float>(steps, x, y)));
    RC_ASSERT(allows(chain, {x}, {y}, computed<double>(steps, x, y)));
    RC_ASSERT(allows(chain, {x}, {y}, computed<Wide>(steps, x, y)));
  });
}

TEST(Enclosures, HoldAFusedMultiplyAddAndLittleElse) {
  expect_holds([] {
    const float x = *any_float();
    const float y = *any_float();
    const Node expression = op("sub", {op("mul", {"x", "x"}), "y"});
    // Near x * x the product's rounding is all that is left.
    for (const float subtrahend : {y, x * x}) {
      const float fused = std::fma(x, x, -subtrahend);
      RC_ASSERT(allows(expression, {x}, {subtrahend}, fused));
      RC_ASSERT(allows(expression, {x}, {subtrahend}, x * x - subtrahend));
      const float far = fused + 1e-5F * (x * x + std::abs(subtrahend));
      RC_ASSERT(far == fused || !allows(expression, {x}, {subtrahend}, far));
    }
  });
}

TEST(Enclosures, HoldASumAndADotProductInAnyOrderAndGrouping) {
  expect_holds([] {
    const int count = *rc::gen::inRange(1, 70);
    const auto x = *rc::gen::container<std::vector<float>>(count, any_float());
    const auto y = *rc::gen::container<std::vector<float>>(count, any_float());
    SeededChoices choices(*rc::gen::resize(100, rc::gen::arbitrary<uint64_t>()));
    const auto regrouped = [&choices](std::vector<float> terms) {
      for (; terms.size() > 1; terms.pop_back()) {
        choices.shuffle(terms);
        terms.front() += terms.back();
      }
      return terms[0];
    };
    const Node sum = function("sum", {"x", Value{}, Value::boolean(false)});
    RC_ASSERT(allows(sum, x, y, regrouped(x)));
    RC_ASSERT(allows(sum, x, y, std::accumulate(x.begin(), x.end(), 0.0L)));

    std::vector<float> products(count);
    float fused = 0;
    Wide exact = 0;
    for (int i = 0; i < count; ++i) {
      products[i] = x[i] * y[i];
      fused = std::fma(x[i], y[i], fused);
      exact += Wide{x[i]} * y[i];
    }
    for (const Wide result : {Wide{regrouped(products)}, Wide{fused}, exact})
      RC_ASSERT(allows(op("matmul", {"x", "y"}), x, y, result));
  });
}

}  // namespace
}  // namespace tensorsift
