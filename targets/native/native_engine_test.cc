#include "targets/native/native_engine.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "engine/device.h"
#include "reference/interpreter/test_builders.h"

namespace tensorsift::builders {
namespace {

TEST(NativeEngine, ABatchOnTheGpuSharesItsCopiesAndItsWait) {
  setenv("TENSORSIFT_CUDA", "simulate", 1);
  constexpr int kCases = 20;
  std::vector<Case> cases;
  std::vector<const Case*> members;
  cases.reserve(kCases);
  members.reserve(kCases);
  for (int i = 0; i < kCases; ++i) {
    const Node doubled = op("add", {"x", "x"});
    members.push_back(&cases.emplace_back(
        case_of({returns(op("mul", {doubled, "x"}))}, {tensor({1, static_cast<Wide>(i)})})));
  }
  for (const char* stage : {"eager@cuda", "legacy@cuda", "ir@cuda"}) {
    SCOPED_TRACE(stage);
    const engine::DeviceCounts before = engine::device_counts();
    const std::vector<std::vector<CallRecord>> runs = run_batch_natively(members, stage);
    const engine::DeviceCounts after = engine::device_counts();
    for (int i = 0; i < kCases; ++i)
      EXPECT_EQ(numbers_of(runs[i][0].result), (Numbers{2, 2.0L * i * i}));
    EXPECT_GE(after.launches - before.launches, kCases);
    EXPECT_EQ(after.uploads - before.uploads, 1);
    EXPECT_EQ(after.downloads - before.downloads, 1);
    EXPECT_EQ(after.syncs - before.syncs, 1);
  }
  const int64_t launches = engine::device_counts().launches;
  run_batch_natively(members, "ir");
  EXPECT_EQ(engine::device_counts().launches, launches);
}

TEST(NativeEngine, StagesShareValuesOnlyWhereTheyAgreeBitForBit) {
  const Case program = case_of({returns(op("add", {"x", 0.0}))}, {tensor({-0.0L, 1})});
  const auto ir_repeats_eager = [&program] {
    NativeProgram native(program);
    const Value eager = native.run("eager", Steps::kHidden)[0].result;
    EXPECT_EQ(native.run("legacy", Steps::kHidden)[0].result.array, eager.array);
    return native.run("ir", Steps::kHidden)[0].result.array == eager.array;
  };
  EXPECT_TRUE(ir_repeats_eager());
  set_engine_fault("fold-drops-float-plus-zero");  // Only the sign of the zero changes.
  EXPECT_FALSE(ir_repeats_eager());
  set_engine_fault("");
}

TEST(NativeEngine, EachStageGetsTheInputsAsTheyWere) {
  const Case program = case_of({returns(op("add", {"x", "x"}, Form::kInplace))}, {tensor({1, 2})});
  NativeProgram native(program);
  for (const char* stage : {"eager", "legacy", "ir"})
    EXPECT_EQ(numbers_of(native.run(stage, Steps::kHidden)[0].arguments[0]), (Numbers{2, 4}))
        << stage;
}

}  // namespace
}  // namespace tensorsift::builders
