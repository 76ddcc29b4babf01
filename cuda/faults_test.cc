// For each fault of the device, a program that is right with it off and wrong with it on.
#include <algorithm>

#include "cuda/test_device.h"

namespace tensorsift::cuda::test {
namespace {

struct Witness {
  std::string_view fault;
  Tensor (*run)();
};

Tensor negated_tail() { return op("neg", {ramp(kInt32, {130})}); }

const Witness kWitnesses[] = {
    {"scan-misses-barrier", [] { return op("cumsum", {ramp(kInt64, {200}), int64_t{0}}); }},
    {"grid-drops-tail", negated_tail},
    {"exp-uses-fast-math", [] { return op("exp", {floats({83.5, 83.6, 83.7, 83.8, 83.9, 84})}); }},
    {"device-ignores-stride", [] { return op("neg", {op("diagonal", {ramp(kInt32, {2, 2})})}); }},
    {"device-write-keeps-host-copy", [] { return op("neg_", {floats({1, 2})}); }},
    {"unique-raw-placed-on-device",
     [] {
       const Body body = [](Inputs in) { return all_of("unique", {in[0], false}); };
       return run_static(body, Tensors{ints({7, 4, 7, 1})}, Executor::kIr)[0];
     }},
};

using Faults = DeviceTest;

TEST_F(Faults, ShowOnTheDeviceAlone) {
  for (const Witness& witness : kWitnesses) {
    SCOPED_TRACE(witness.fault);
    const auto result_on = [&](Backend backend) {
      return on(backend, [&] { return Tensors{witness.run()}; })[0];
    };
    set_fault("");
    const Tensor expected = result_on(Backend::kCpu);
    EXPECT_TRUE(agree(expected, result_on(Backend::kCuda), 4));
    set_fault(witness.fault);
    EXPECT_TRUE(agree(expected, result_on(Backend::kCpu), 0));
    EXPECT_FALSE(agree(expected, result_on(Backend::kCuda), 4));
  }
}

TEST_F(Faults, AMissingBarrierDoesNotShowWithinOneWarp) {
  set_fault("scan-misses-barrier");
  const auto scan = [] { return Tensors{op("cumsum", {ramp(kInt64, {32}), int64_t{0}})}; };
  EXPECT_TRUE(agree(on(Backend::kCpu, scan)[0], on(Backend::kCuda, scan)[0], 0));
}

TEST_F(Faults, AnOverrunEndsTheProcessWithACudaError) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, which starts CUDA afresh.
  set_fault("grid-overruns-tail");
  EXPECT_DEATH(doubles(negated_tail()), "tensorsift: CUDA error: (a kernel trapped|cudaError)");
}

TEST(Catalogue, HasNoFaultOfTheDeviceWithoutATest) {
  EXPECT_EQ(std::ranges::count(all_faults(), "cuda", &Fault::device), std::size(kWitnesses) + 1);
}

}  // namespace
}  // namespace tensorsift::cuda::test
