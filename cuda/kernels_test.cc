// What small random arguments do not reach: several blocks, long rows, rounding edges and fusion.
#include "cuda/test_device.h"

namespace tensorsift::cuda::test {
namespace {

class Kernels : public DeviceTest {
 protected:
  template <typename Function>
  static void expect_as_on_cpu(const Function& function, double roundings = 0) {
    const Tensors expected = on(Backend::kCpu, function);
    for (const ThreadOrder order : {ThreadOrder::kLastFirst, ThreadOrder::kFirstFirst}) {
      set_thread_order(order);
      const Tensors actual = on(Backend::kCuda, function);
      for (size_t i = 0; i < expected.size(); ++i) {
        EXPECT_TRUE(agree(expected[i], actual[i], roundings)) << "result " << i;
      }
    }
  }
};

// Small integers with many ties, whose sums are exact.
Tensor scattered(DType dtype, const Shape& shape, int64_t limit = 50) {
  std::vector<int64_t> elements;
  for (const uint64_t word : draw_words(5, element_count(shape))) elements.push_back(word % limit);
  return make_tensor({dtype, shape}, elements);
}

TEST_F(Kernels, TakeRowsOfEveryLengthAroundTheirLimits) {
  for (const int64_t length : {1, 2, 3, 31, 33, 255, 256, 257, 513, 1024, 1025, 2500}) {
    SCOPED_TRACE(length);
    const Tensor x = scattered(kFloat32, {length, 2});
    const int64_t dim = 0;
    expect_as_on_cpu([&] {
      return Tensors{op("sum", {x, dim}),    op("argmin", {x, dim}),        op("cumsum", {x, dim}),
                     op("cummax", {x, dim}), op("argsort", {x, dim, true}), op("add", {x, 1.5}),
                     op("nonzero", {x})};
    });
    expect_as_on_cpu([&] { return Tensors{op("softmax", {x, dim}), op("var", {x, dim})}; }, 2);
  }
}

// With the tests around it, this takes compute-sanitizer to every barrier in few launches.
TEST_F(Kernels, FoldEveryStatisticAcrossWarps) {
  const Tensor x = op("add", {op("div", {scattered(kFloat64, {2, 300}), 4096.0}), 1.0});
  const int64_t dim = 1;
  for (const char* name : {"nansum", "mean", "std", "norm", "logsumexp", "count_nonzero", "all",
                           "amax", "amin", "argmax", "log_softmax", "normalize", "logcumsumexp"}) {
    SCOPED_TRACE(name);
    expect_as_on_cpu([&] { return Tensors{op(name, {x, dim})}; }, 64);
  }
  for (const double order : {0.0, 1.0, 3.0, HUGE_VAL}) {
    SCOPED_TRACE(order);
    expect_as_on_cpu([&] { return Tensors{op("p_norm", {x, order, dim})}; }, 64);
  }
  // Each factor rounds, and the centred elements have lost 8 bits.
  expect_as_on_cpu([&] { return Tensors{op("prod", {x, dim}), op("layer_norm", {x})}; }, 4096);
}

// CUB sorts a few thousand pairs in one block. This takes its other algorithm, and scratch memory
// that is larger than a slab.
TEST_F(Kernels, SortRowsOfManyBlocksStably) {
  const Tensor x = op("sub", {scattered(kFloat32, {40001}), 25.0});
  expect_as_on_cpu([&] { return Tensors{op("stable_argsort", {x, int64_t{0}, true})}; });
}

TEST_F(Kernels, MultiplyAcrossTiles) {
  const Tensor x = scattered(kFloat32, {2, 1, 17, 35});
  const Tensor y = op("transpose", {scattered(kFloat32, {2, 33, 35}), int64_t{1}, int64_t{2}});
  expect_as_on_cpu([&] { return Tensors{op("matmul", {x, y})}; });
}

TEST_F(Kernels, ScatterInTheOrderOfTheIndex) {
  const Tensor x = scattered(kInt32, {50});
  const Tensor index = scattered(kInt64, {1500});
  const Tensor source = ramp(kInt32, {1500});
  expect_as_on_cpu([&] {
    return Tensors{op("scatter", {x, int64_t{0}, index, source}),
                   op("index_add", {x, int64_t{0}, index, source}), all_of("unique", {index})[1]};
  });
}

TEST_F(Kernels, ConvertEveryPairOfDTypesExactly) {
  const Tensor reals = values(kFloat64, {-0.0, 1e-46, 6e-8, 0.1, -1.5, 255.9, 2049, 65519, 65520,
                                         3.4e38, 1e19, -1e19, INFINITY, 1 + 0x1p-11 + 0x1p-40});
  const Tensor integers =
      make_tensor({kInt64, {4}}, std::vector<int64_t>{INT64_MIN, INT64_MAX, -129,
                                                      (int64_t{1} << 60) + (int64_t{1} << 36) + 1});
  for (int from = 0; from < kDTypeCount; ++from) {
    for (int to = 0; to < kDTypeCount; ++to) {
      for (const Tensor& x : {reals, integers}) {
        const auto cast = [&] {
          return Tensors{op("cast", {op("cast", {x, DType(from)}), DType(to)})};
        };
        EXPECT_EQ(on(Backend::kCuda, cast)[0].to_bytes(), on(Backend::kCpu, cast)[0].to_bytes())
            << dtype_name(DType(from)) << " to " << dtype_name(DType(to));
      }
    }
  }
}

TEST_F(Kernels, WalkViewsWhoseDimsDoNotMerge) {
  const Tensor x = op("permute", {ramp(kInt16, Shape(8, 2)), Ints{7, 6, 5, 4, 3, 2, 1, 0}});
  expect_as_on_cpu([&] { return Tensors{op("neg", {x}), op("cumsum", {x, int64_t{3}})}; });
}

TEST_F(Kernels, LetTheLastWriteWinInOverlappingWindows) {
  expect_as_on_cpu([] {
    const Tensor x = ramp(kInt32, {300});
    op("copy_",
       {op("unfold", {x, int64_t{0}, int64_t{3}, int64_t{1}}), scattered(kInt32, {298, 3})});
    return Tensors{x};
  });
}

TEST_F(Kernels, DrawTheCpusNumbersAndAdvanceItsGenerator) {
  const Tensor like = Tensor::zeros(kFloat64, {1001});
  expect_as_on_cpu([&] {
    return Tensors{op("exponential", {like, 0.3}), op("uniform", {Ints{0}}),
                   op("uniform", {Ints{1001}, -0.1, 7.3}),
                   op("randint", {INT64_MIN, INT64_MAX, Ints{1001}}), op("random_seed", {})};
  });
}

TEST_F(Kernels, FuseAChainIntoFewLaunchesThatRoundAsItsMembersDo) {
  const Tensors inputs = {scattered(kFloat16, {3, 70}), scattered(kInt8, {70})};
  const Body body = [](Inputs in) {
    const Tensor first = op("div", {in[0], 7.0});
    Tensor x = first;
    for (int i = 0; i < 10; ++i) x = op("sub", {op("mul", {x, 0.9 + 0.01 * i}), in[1]});
    return Tensors{op("clamp", {op("add", {x, first}), None{}, -20.0}), op("lt", {first, x})};
  };
  const Tensors expected = on(Backend::kCpu, [&] { return body(inputs); });
  const int64_t before = device_counts().launches;
  const Tensors actual =
      on(Backend::kCuda, [&] { return run_static(body, inputs, Executor::kIr); });
  EXPECT_EQ(device_counts().launches - before, 2);
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(agree(expected[i], actual[i], 0));
}

}  // namespace
}  // namespace tensorsift::cuda::test
