// Random programs over so few operators and values that repeats, dead code, views and writes meet.
#include <gtest/gtest.h>

#include <random>

#include "engine/program/test_programs.h"

namespace tensorsift::engine::test {
namespace {

class RandomProgram {
 public:
  RandomProgram(uint32_t number, Inputs inputs)
      : random_(number), pool_(inputs.begin(), inputs.end()) {}

  // Every tensor is a 2 by 2 matrix, so any statement fits any operands.
  Tensors run(const Tensor& rows) {
    for (size_t count = 2 + below(10); count > 0; --count) {
      const Tensor x = pick(), y = pick();
      if (below(4) == 0) {
        write(x, y);
      } else {
        pool_.push_back(below(3) == 0 ? view(x) : compute(x, y, rows));
      }
    }
    return {pool_.back(), pick(), pick()};
  }

 private:
  size_t below(size_t count) { return random_() % count; }
  Tensor pick() { return pool_[below(pool_.size())]; }

  Argument scalar() {
    const Argument scalars[] = {0, 1, 1.0, -0.0, 0.0, 3};
    return scalars[below(std::size(scalars))];
  }

  Tensor compute(const Tensor& x, const Tensor& y, const Tensor& rows) {
    // clang-format off
    switch (below(11)) {
      case 0: return op("add", {x, y});
      case 1: return op("add", {x, scalar()});
      case 2: return op("mul", {scalar(), x});
      case 3: return op("neg", {x});
      case 4: return op("clone", {x});
      case 5: return op("ones_like", {x});
      case 6: return op("cumsum", {x, 0});
      case 7: return op("add_n", {Tensors{x, y}});
      case 8: return op("selected_rows", {x, rows, 2});
      case 9: return op("uniform", {Ints{2, 2}});
      default: return op("cast", {op("remainder", {5, op("cast", {x, DType::kInt8})}), x.dtype()});
    }
    // clang-format on
  }

  Tensor view(const Tensor& x) {
    const size_t choice = below(8);
    if (choice == 0) return op("expand", {op("select", {x, 0, 1}), Ints{2, 2}});
    if (choice < 3) return op("reshape", {x, Ints{2, 2}});
    return choice < 6 ? op("transpose", {x, 0, 1}) : op("share_data", {x});
  }

  void write(const Tensor& x, const Tensor& y) {
    const size_t choice = below(3);
    if (choice == 0) op("sub_", {x, y});
    if (choice == 1) op("transpose_", {x, 0, 1});
    if (choice == 2) op("fill_", {op("select", {x, 1, 0}), scalar()});
  }

  std::mt19937 random_;
  Tensors pool_;
};

TEST(RandomPrograms, BehaveAsEagerUnderEveryExecutor) {
  const Tensors inputs = {ramp(DType::kFloat32, {2, 2}),
                          op("div", {ramp(DType::kFloat32, {2, 2}), 0.75})};
  const Tensor rows = ints({1, 1});
  int returned = 0;
  for (uint32_t number = 0; number < 1000; ++number) {
    const Body body = [&](Inputs x) { return RandomProgram(number, x).run(rows); };
    const std::string eager = observe(body, inputs);
    returned += eager.find("Error") == std::string::npos;
    for (const Executor executor : {Executor::kLegacy, Executor::kIr}) {
      ASSERT_EQ(observe(body, inputs, {executor}), eager)
          << Executable(record(body, inputs), {Executor::kLegacy}).text()
          << Executable(record(body, inputs), {executor}).text();
    }
  }
  EXPECT_GT(returned, 500);
}

}  // namespace
}  // namespace tensorsift::engine::test
