#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "engine/api.h"
#include "engine/core/elements.h"

namespace tensorsift::engine {
namespace {

using Numbers = std::vector<double>;

Tensor applied(std::string_view name, std::initializer_list<Argument> arguments) {
  return call(name, arguments)[0];
}

struct Example {
  std::string fault;
  Tensor (*function)(const Tensor&);
  Numbers gradient;  // Of the sum of the result, at {0, 0.6}.
};

const Example kExamples[] = {
    {"acos-gradient-sign", [](const Tensor& x) { return applied("acos", {x}); }, {-1, -1.25}},
    {"broadcast-gradient-not-summed",
     [](const Tensor& x) {
       return applied("add",
                      {applied("unsqueeze", {x, 0}), Tensor::zeros(DType::kFloat64, {3, 2})});
     },
     {3, 3}},
    {"gather-gradient-overwrites",
     [](const Tensor& x) { return applied("gather", {x, 0, Tensor::zeros(DType::kInt64, {2})}); },
     {2, 0}},
    {"prod-gradient-divides-by-zero",
     [](const Tensor& x) { return applied("prod", {x}); },
     {0.6, 0}},
    {"sort-gradient-not-inverted",
     [](const Tensor& x) {
       const Tensor padded = applied("pad", {x, Shape{0, 1}, -1});
       return applied("select", {applied("sort", {padded}), 0, 1});
     },
     {1, 0}},
    {"shared-value-gradient-overwritten",
     [](const Tensor& x) {
       const Tensor negated = applied("neg", {x});
       return applied("add", {negated, negated});
     },
     {-2, -2}},
    {"saved-value-overwritten",
     [](const Tensor& x) { return applied("square_", {applied("add", {x, 2})}); },
     {4, 5.2}},
    {"backward-program-drops-attribute",
     [](const Tensor& x) { return applied("leaky_relu", {applied("sub", {x, 1}), 0.5}); },
     {0.5, 0.5}},
    {"stale-saved-values", [](const Tensor& x) { return applied("square", {x}); }, {0, 1.2}},
};

// Whether the second of two calls gives the right gradient. No executor means eager.
bool is_right(const Example& example, std::optional<Executor> executor) {
  const Body body = [&](std::span<const Tensor> in) -> Tensors {
    return {example.function(in[0])};
  };
  StaticFunction function({executor.value_or(Executor::kLegacy)});
  Numbers found;
  for (const Numbers& values : {Numbers{0.5, 0.25}, Numbers{0, 0.6}}) {
    const Tensors inputs = {make_tensor({DType::kFloat64, {2}}, values)};
    set_stop_gradient(inputs[0], false);
    std::any note;
    backward((executor ? function.run(body, inputs, note) : body(inputs))[0]);
    found = load<double>(leaf_gradient(inputs[0]));
  }
  return std::abs(found[0] - example.gradient[0]) + std::abs(found[1] - example.gradient[1]) <
         1e-12;
}

class GradientFault : public testing::TestWithParam<Example> {
  void TearDown() override { set_fault(""); }
};
INSTANTIATE_TEST_SUITE_P(All, GradientFault, testing::ValuesIn(kExamples));

TEST_P(GradientFault, ShowsFromItsStageOn) {
  const Example& example = GetParam();
  SCOPED_TRACE(example.fault);
  EXPECT_TRUE(is_right(example, std::nullopt));
  EXPECT_TRUE(is_right(example, Executor::kLegacy));
  EXPECT_TRUE(is_right(example, Executor::kIr));
  set_fault(example.fault);
  const Fault& fault = **std::ranges::find_if(all_faults(), &Fault::is_on);
  EXPECT_EQ(is_right(example, std::nullopt), fault.stage != "eager");
  EXPECT_FALSE(is_right(example, Executor::kLegacy));
}

}  // namespace
}  // namespace tensorsift::engine
