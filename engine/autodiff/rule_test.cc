#include "engine/autodiff/rule.h"

#include <gtest/gtest.h>

namespace tensorsift::engine::autodiff {
namespace {

TEST(Rules, EveryOperatorHasAGradientOperatorOrStopsGradients) {
  for (const Operator& op : operators()) {
    if (op.name.ends_with("_grad")) continue;
    const std::string name(rule_name(op));
    EXPECT_NE(try_find_operator(name + "_grad") != nullptr, stops_gradients(name)) << op.name;
  }
}

}  // namespace
}  // namespace tensorsift::engine::autodiff
