// What the tests of the backend share. They run on the GPU, or with TENSORSIFT_CUDA=simulate.
#pragma once

#include <gtest/gtest.h>

#include <complex>

#include "cuda/runtime/simulated_threads.h"
#include "engine/device.h"
#include "engine/program/test_programs.h"

namespace tensorsift::cuda::test {

using namespace engine;
using namespace engine::test;
using enum DType;

class DeviceTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!cuda_status().problem.empty()) GTEST_SKIP() << "no usable GPU: " << cuda_status().problem;
    set_backend(Backend::kCuda);
  }

  void TearDown() override {
    fetch({});
    set_fault("");
    set_backend(Backend::kCpu);
    set_thread_order(ThreadOrder::kLastFirst);
  }
};

// Brings the results back, so that nothing stays queued.
template <typename Function>
Tensors on(Backend backend, const Function& function) {
  set_backend(backend);
  seed(1);
  Tensors results = function();
  fetch(results);
  return results;
}

inline std::vector<double> doubles(const Tensor& tensor) { return engine::load<double>(tensor); }

// Floats may differ by `roundings` times their dtype's epsilon, relative to the largest of them.
inline testing::AssertionResult agree(const Tensor& expected, const Tensor& actual,
                                      double roundings) {
  if (expected.meta() != actual.meta()) {
    return testing::AssertionFailure()
           << to_string(actual.meta()) << " for " << to_string(expected.meta());
  }
  if (expected.to_bytes() == actual.to_bytes()) return testing::AssertionSuccess();
  const DType part = component_dtype(expected.dtype());
  const bool is_float = category(part) == Category::kFloat;
  const auto wanted = engine::load<std::complex<double>>(expected);
  const auto found = engine::load<std::complex<double>>(actual);
  double largest = 1;
  for (const auto& x : wanted)
    largest = std::isfinite(std::abs(x)) ? std::max(largest, std::abs(x)) : largest;
  const double slack = is_float ? roundings * std::ldexp(largest, 1 - significand_bits(part)) : 0;
  const auto close = [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= slack;
  };
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (close(wanted[i].real(), found[i].real()) && close(wanted[i].imag(), found[i].imag()))
      continue;
    return testing::AssertionFailure()
           << "element " << i << " is " << found[i] << ", not " << wanted[i];
  }
  return is_float ? testing::AssertionSuccess() : testing::AssertionFailure() << "integers differ";
}

}  // namespace tensorsift::cuda::test
