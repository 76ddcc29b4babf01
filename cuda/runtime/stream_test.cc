#include <gmock/gmock.h>

#include <cstdlib>

#include "cuda/runtime/runtime.h"
#include "cuda/test_device.h"

namespace tensorsift::cuda::test {
namespace {

using Memory = DeviceTest;
using MemoryFaults = DeviceTest;  // Apart, as compute-sanitizer would report them.

TEST_F(Memory, ABatchOfProgramsSharesItsCopiesAndOneSync) {
  Tensors tensors(50);
  for (int i = 0; i < 50; ++i) tensors[i] = floats({1.0 * i, 2, 3});
  const DeviceCounts before = device_counts();
  send(tensors);
  for (Tensor& x : tensors) {
    for (int step = 0; step < 8; ++step) x = op("add", {x, 1.0});
  }
  fetch(tensors);
  for (int i = 0; i < 50; ++i)
    EXPECT_EQ(doubles(tensors[i]), (std::vector<double>{i + 8.0, 10, 11}));
  const DeviceCounts after = device_counts();
  EXPECT_EQ(after.launches - before.launches, 400);
  EXPECT_EQ(after.syncs - before.syncs, 1);
  // The batch may cross the end of a slab.
  EXPECT_LE(after.uploads - before.uploads, 2);
  EXPECT_LE(after.downloads - before.downloads, 2);
}

TEST_F(Memory, ViewsSeeTheWritesOfBothSides) {
  const Tensor x = floats({1, 2, 3, 4});
  const Tensor tail = op("narrow", {x, int64_t{0}, int64_t{2}, int64_t{2}});
  for (const Backend backend : {Backend::kCuda, Backend::kCpu, Backend::kCuda}) {
    set_backend(backend);
    op("add_", {tail, 10.0});
  }
  EXPECT_EQ(doubles(x), (std::vector<double>{1, 2, 33, 34}));
}

// Nothing is read until the end, so a slab that is refilled too early spoils a queued copy.
TEST_F(Memory, ReusedSlabsStartAsZerosAndKeepQueuedUploads) {
  Tensors results;
  for (int64_t i = 0; i < 24; ++i) {
    const int64_t length = i % 3 == 0 ? 40000 : 9000;
    const Tensor x = make_tensor({kFloat64, {length}}, std::vector<double>(length, i + 1));
    results.push_back(op("sum", {op("narrow", {x, int64_t{0}, length - 2, int64_t{2}})}));
    const Tensor blank =
        op("diag_embed", {op("narrow", {x, int64_t{0}, int64_t{0}, length / 200 + i})});
    results.push_back(op("count_nonzero", {blank}));
  }
  for (int64_t i = 0; i < 24; ++i) {
    EXPECT_EQ(doubles(results[2 * i])[0], 2 * (i + 1));
    EXPECT_EQ(doubles(results[2 * i + 1])[0], (i % 3 == 0 ? 200 : 45) + i);
  }
}

TEST_F(Memory, ALargeResultComesBackOnlyWhenRead) {
  const Tensor large = op("arange", {int64_t{40000}});
  const Tensor last = op("clone", {op("select", {large, int64_t{0}, int64_t{-1}})});
  EXPECT_EQ(doubles(last)[0], 39999);
  const int64_t before = device_counts().downloads;
  EXPECT_EQ(doubles(large)[12345], 12345);
  EXPECT_EQ(device_counts().downloads - before, 1);
}

TEST_F(MemoryFaults, RunningOutIsAnErrorThatLeavesTheDeviceUsable) {
  EXPECT_THAT([] { op("arange", {int64_t{1} << 37}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("CUDA has no room")));
  EXPECT_EQ(doubles(op("neg", {floats({1, 2})})), (std::vector<double>{-1, -2}));
}

TEST_F(MemoryFaults, AChildForkedAfterItsUseEndsWithAMessage) {
  fetch(Tensors{op("neg", {floats({1, 2})})});
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_DEATH(op("neg", {floats({1, 2})}), "CUDA error: this process was forked");
}

TEST(StartFaults, AGpuThatGivesNoContextEndsTheProcessWithTheReason) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto start_without_a_gpu = [] {
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    start_gpu();
  };
  EXPECT_DEATH(start_without_a_gpu(),
               "CUDA error: (cannot start on the GPU: cudaError|built without the CUDA toolkit)");
}

}  // namespace
}  // namespace tensorsift::cuda::test
