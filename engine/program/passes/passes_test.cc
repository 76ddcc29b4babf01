#include <gtest/gtest.h>

#include "engine/program/test_programs.h"

namespace tensorsift::engine::test {
namespace {

using enum DType;

// The operations that are left after the first `count` passes, which must not change behaviour.
std::string after(size_t count, const Tensors& inputs, const Body& body) {
  EXPECT_EQ(observe(body, inputs, {Executor::kIr, count}), observe(body, inputs));
  const std::string text = Executable(record(body, inputs), {Executor::kIr, count}).text();
  std::string names;
  for (size_t at = text.find(" = "); at != std::string::npos; at = text.find(" = ", at)) {
    at += 3;
    const std::string name = text.substr(at, text.find_first_of("(\n", at) - at);
    if (name != "constant") names += (names.empty() ? "" : " ") + name;
  }
  return names;
}

constexpr size_t kFold = 1, kCse = 2, kDce = 3, kFuse = 4;

Tensors pair() { return {floats({1, 2})}; }

TEST(Fold, ComputesWhatNeedsNoFeed) {
  EXPECT_EQ(after(kDce, pair(),
                  [](Inputs x) -> Tensors {
                    const Tensor one = op("select", {op("exp", {op("zeros_like", {x[0]})}), 0, 1});
                    return {op("sub", {x[0], op("add_n", {Tensors{one, one}})})};
                  }),
            "sub");
}

TEST(Fold, FoldsLiteralsButNotCapturedTensors) {
  const Tensor constant = floats({3, 4});
  const auto program = [&](bool is_literal) {
    return [=](Inputs x) -> Tensors {
      if (is_literal && Recorder::active() != nullptr) Recorder::active()->note_literal(constant);
      return {op("sub", {x[0], op("neg", {constant})})};
    };
  };
  EXPECT_EQ(after(kFold, pair(), program(true)), "sub");
  EXPECT_EQ(after(kFold, pair(), program(false)), "captured neg sub");
}

TEST(Fold, LeavesAnErrorToTheRunAfterEarlierWrites) {
  EXPECT_EQ(after(kFuse, pair(),
                  [](Inputs x) -> Tensors {
                    op("neg_", {x[0]});
                    op("remainder", {op("arange", {2, kInt64}), 0});
                    return {};
                  }),
            "neg_ remainder");
}

TEST(Fold, DropsOnlyExactIdentities) {
  const Body body = [](Inputs x) -> Tensors {
    return {op("neg", {op("add", {op("mul", {1, op("cast", {x[0], x[0].dtype()})}), 0})})};
  };
  EXPECT_EQ(after(kFold, {ints({1})}, body), "neg");
  EXPECT_EQ(after(kFold, {floats({-0.0})}, body), "add neg");
}

TEST(Cse, MergesEqualOperationsButNoRandomOnes) {
  const auto twice = [](std::string_view name) {
    return [name](Inputs x) -> Tensors {
      return {op("sub", {op(name, {x[0], 2.0}), op(name, {x[0], 2.0})})};
    };
  };
  EXPECT_EQ(after(kCse, pair(), twice("pow")), "pow sub");
  EXPECT_EQ(after(kCse, pair(), twice("exponential")), "exponential exponential sub");
}

TEST(Cse, KeepsApartWhatIsWrittenOrOfAnotherType) {
  EXPECT_EQ(after(kCse, {ints({3})},
                  [](Inputs x) -> Tensors {
                    const Tensor first = op("add", {x[0], 2});
                    op("neg_", {op("add", {x[0], 2})});
                    return {op("mul", {first, op("add", {x[0], 2.0})})};
                  }),
            "add add neg_ add mul");
}

TEST(Cse, SeesThatTwoFeedsMayOverlap) {
  const Body body = [](Inputs x) -> Tensors {
    const Tensor before = op("sum", {x[0]});
    op("fill_", {x[1], 5});
    return {op("sub", {op("sum", {x[0]}), before})};
  };
  const Tensor base = floats({1, 2});
  const Tensors feeds = {base, op("select", {base, 0, 0})};
  EXPECT_EQ(load<double>(Executable(record(body, feeds), {}).run(feeds)[0])[0], 4);
}

TEST(Dce, KeepsDrawsErrorsAndVisibleWrites) {
  EXPECT_EQ(after(kDce, {ints({1, 2})},
                  [](Inputs x) -> Tensors {
                    op("add_", {op("neg", {x[0]}), 3});
                    op("uniform", {Ints{1}});
                    op("floor_divide", {1, x[0]});
                    op("square_", {x[0]});
                    return {op("uniform", {Ints{1}})};
                  }),
            "uniform floor_divide square_ uniform");
}

TEST(Fusion, MatchesEagerAcrossBlocksLayoutsAndDTypes) {
  for (const DType dtype : {kInt8, kFloat16, kFloat64}) {
    EXPECT_EQ(after(kFuse, {ramp(dtype, {37, 19}), ramp(dtype, {19, 1}), ramp(kFloat64, {})},
                    [](Inputs x) -> Tensors {
                      const Tensor sum = op("add", {op("transpose", {x[0], 0, 1}), x[1]});
                      const Tensor total = op("amax", {x[0]});
                      return {op("where", {op("lt", {sum, total}), op("mul", {sum, x[2]}), 3}),
                              sum};
                    }),
              "transpose amax fused add lt mul where");
  }
}

TEST(Fusion, StopsAtAReaderAWriteAndWhatMayFail) {
  EXPECT_EQ(after(kFuse, {ints({1, 2})},
                  [](Inputs x) -> Tensors {
                    const Tensor y = op("neg", {op("remainder", {op("abs", {x[0]}), x[0]})});
                    op("fill_", {x[0], 5});
                    return {op("square", {op("add", {y, x[0]})})};
                  }),
            "abs remainder neg fill_ fused add square");
}

TEST(Passes, MoreThanThereAreIsAnError) {
  EXPECT_THROW(Executable(legacy::Program{}, {Executor::kIr, pass_names().size() + 1}), Error);
}

}  // namespace
}  // namespace tensorsift::engine::test
