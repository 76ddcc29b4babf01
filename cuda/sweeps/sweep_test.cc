#include "cuda/sweeps/sweep.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <set>

#include "cuda/sweeps/kernels.h"
#include "engine/api.h"
#include "engine/device.h"

namespace tensorsift::cuda {
namespace {

const SweptOperator& named(std::string_view name) {
  return *std::ranges::find(swept_operators(), name, &SweptOperator::name);
}

TEST(SweepInputs, WholeSlicesCountThroughEveryNumber) {
  for (const bool takes_pairs : {false, true}) {
    Slice slice{.takes_pairs = takes_pairs, .groups = 8, .stride = 1};
    slice.taken_bits = slice.fraction_bits();
    int64_t next = 0;
    for (; slice.first_group < kEveryInput >> slice.fraction_bits(); slice.first_group += 8) {
      for (const int64_t element : {int64_t{0}, int64_t{12'345'678} / 2, slice.size() - 1})
        ASSERT_EQ(slice.number_of(element), next + element);
      next += slice.size();
    }
    EXPECT_EQ(next, kEveryInput);
  }
}

TEST(SweepInputs, EachBitOfANumberIsOneBitOfOneHalf) {
  std::set<uint32_t> seen;
  for (int bit = 0; bit < 32; ++bit) {
    const uint32_t pair = uint32_t{half_bits(1U << bit, 0)} << 16 | half_bits(1U << bit, 1);
    EXPECT_TRUE(std::has_single_bit(pair));
    seen.insert(pair);
  }
  EXPECT_EQ(seen.size(), 32);
}

TEST(SweepInputs, HalvesHaveTheirValues) {
  EXPECT_EQ(half_value(0x3c00), 1);
  EXPECT_EQ(half_value(0xfbff), -65504);
  EXPECT_EQ(half_value(0x0001), 0x1p-24);
  EXPECT_EQ(half_value(0x7c00), HUGE_VAL);
  EXPECT_TRUE(std::isnan(half_value(0x7c01)));
  EXPECT_TRUE(std::signbit(half_value(0x8000)));
}

class Sweep : public testing::Test {
  void SetUp() override {
    if (!engine::cuda_status().problem.empty()) GTEST_SKIP() << engine::cuda_status().problem;
  }
  void TearDown() override { engine::set_backend(engine::Backend::kCpu); }
};

TEST_F(Sweep, ARoundedOperationIsHalfAnUlpOffAtWorst) {
  for (const char* name : {"reciprocal", "mul"}) {
    const SweepResult result = sweep(named(name), 1 << 14);
    EXPECT_EQ(result.inputs, 1 << 14);
    EXPECT_GT(result.worst[0].ulps, 0.49) << name;
    EXPECT_LE(result.worst[0].ulps, 0.5) << name;
  }
}

TEST_F(Sweep, EachWorstCaseHoldsItsOwnResult) {
  const SweepResult result = sweep(named("square"), 1 << 18, 1 << 15);
  EXPECT_EQ(result.inputs, 1 << 18);
  ASSERT_EQ(result.worst.size(), 512);
  std::set<double> distinct;
  for (const WorstCase& worst : result.worst) {
    if (std::isnan(worst.x)) continue;
    EXPECT_EQ(worst.result, static_cast<float>(worst.x * worst.x));
    distinct.insert(worst.x);
  }
  EXPECT_GE(distinct.size(), 510);
}

TEST_F(Sweep, AWrongResultIsTheWorstCase) {
  // The formula keeps its own edge of 0.5, so the kernel is wrong from there up to 1.
  const SweepResult result = sweep({"threshold", false, {1, kThresholdValue}}, 1 << 14);
  EXPECT_GT(result.worst[0].x, 0.5);
  EXPECT_LE(result.worst[0].x, 1);
  EXPECT_EQ(result.worst[0].result, kThresholdValue);
  EXPECT_GT(result.worst[0].ulps, 1e6);
  EXPECT_EQ(result.worst[2].ulps, 0);
}

}  // namespace
}  // namespace tensorsift::cuda
