#include "engine/api.h"

#include <gtest/gtest.h>

#include "engine/program/test_programs.h"

namespace tensorsift::engine {
namespace {

using Integers = std::vector<int64_t>;

Tensor integers(const Integers& values) {
  return make_tensor({DType::kInt64, {std::ssize(values)}}, values);
}

Tensors apply(std::string_view name, std::initializer_list<Argument> arguments) {
  return call(name, arguments);
}

Tensors unsorted_unique(std::span<const Tensor> inputs) {
  return apply("unique", {inputs[0], false});
}

// No executor means eager.
class Stage : public testing::TestWithParam<std::optional<Executor>> {
 protected:
  static Tensors run(const Body& body, const Tensors& inputs) {
    return GetParam() ? test::run_static(body, inputs, *GetParam()) : body(inputs);
  }
};

INSTANTIATE_TEST_SUITE_P(All, Stage,
                         testing::Values(std::nullopt, Executor::kLegacy, Executor::kIr));

TEST_P(Stage, WritesThroughAViewReachTheInput) {
  const Tensor x = integers({1, 2, 3});
  const Tensors outputs = run(
      [](std::span<const Tensor> in) -> Tensors {
        const Tensor tail = apply("getitem", {in[0], Index{Slice{.start = 1}}})[0];
        apply("mul_", {tail, 10});
        return {tail, apply("unsqueeze_", {in[1], 0})[0], apply("clone", {in[0]})[0]};
      },
      {x, x});
  EXPECT_EQ(load<int64_t>(x), (Integers{1, 20, 30}));
  EXPECT_EQ(outputs[0].storage_id(), x.storage_id());
  EXPECT_TRUE(outputs[1].is(x));
  EXPECT_NE(outputs[2].storage_id(), x.storage_id());
  EXPECT_EQ(outputs[2].shape(), (Shape{1, 3}));
}

TEST_P(Stage, WritesBeforeAnErrorRemain) {
  const Tensor x = integers({1, 2});
  const Body body = [](std::span<const Tensor> in) {
    apply("add_", {in[0], 1});
    return apply("sum", {in[0], 5});
  };
  try {
    run(body, {x});
    FAIL() << "dim 5 was accepted";
  } catch (const Error& error) {
    EXPECT_EQ(error.python_class(), "IndexError");
  }
  EXPECT_EQ(load<int64_t>(x), (Integers{2, 3}));
}

TEST_P(Stage, ExtentsAndEvenRanksMayDependOnData) {
  const Body body = [](std::span<const Tensor> in) {
    return apply("neg", {apply("squeeze", {unsorted_unique(in)[0], 0})[0]});
  };
  EXPECT_EQ(run(body, {integers({4, 4})})[0].shape(), Shape{});
  EXPECT_EQ(load<int64_t>(run(body, {integers({7, 4, 7, 1})})[0]), (Integers{-7, -4, -1}));
}

TEST(Programs, PrintWithoutRunning) {
  const Body body = [](std::span<const Tensor> in) {
    return unsorted_unique(apply("add_", {in[0], 1}));
  };
  const Tensors inputs = {integers({1, 2})};
  EXPECT_NE(
      Executable(test::record(body, inputs), {Executor::kLegacy}).text().find("elementwise_add"),
      std::string::npos);
  EXPECT_NE(Executable(test::record(body, inputs), {Executor::kIr}).text().find("unique_raw"),
            std::string::npos);
  EXPECT_EQ(load<int64_t>(inputs[0]), (Integers{1, 2}));
}

TEST(Programs, AreRecordedOnceForBothExecutors) {
  int recordings = 0;
  const Body body = [&](std::span<const Tensor> in) {
    ++recordings;
    return apply("add", {in[0], 1});
  };
  const Tensors inputs = {integers({1, 2})};
  StaticFunction function({Executor::kLegacy});
  std::any note;
  function.run(body, inputs, note);
  function.set_options({Executor::kIr});
  EXPECT_EQ(load<int64_t>(function.run(body, inputs, note)[0]), (Integers{2, 3}));
  EXPECT_TRUE(function.programs().at(0).starts_with("program("));
  EXPECT_EQ(recordings, 1);
}

TEST(FrontEnd, RejectsWhatItDoesNotKnow) {
  EXPECT_THROW(apply("no_such_operator", {}), Error);
  EXPECT_THROW(apply("neg", {1.5}), Error);
  EXPECT_THROW(apply("neg", {Tensor()}), Error);
  EXPECT_THROW(set_fault("no-such-fault"), Error);
  EXPECT_THROW(Tensor::from_bytes(DType::kInt8, {1}, {}), Error);
}

}  // namespace
}  // namespace tensorsift::engine
