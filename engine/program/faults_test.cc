// Each planted fault has a program that every executor gets right until the fault is on.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "engine/program/test_programs.h"

namespace tensorsift::engine::test {
namespace {

using enum DType;

struct Witness {
  std::string fault;
  Tensors inputs;
  Body body;
};

void PrintTo(const Witness& witness, std::ostream* out) { *out << witness.fault; }

// The program of a witness: `x` holds its inputs.
#define PROGRAM [](Inputs x [[maybe_unused]]) -> Tensors

std::vector<Witness> witnesses() {
  const Tensor pair = floats({1, 2});
  const Tensor square = ramp(kFloat32, {2, 2});
  const Tensor rate = floats({0.5});
  // clang-format off
  return {
    {"pixel-unshuffle-lacks-definition", {ramp(kInt32, {1, 1, 2, 2})},
     PROGRAM { return {op("pixel_unshuffle", {x[0], 2})}; }},
    {"dpsgd-lacks-infer-meta", {pair, rate}, PROGRAM { return {op("dpsgd", {x[0], x[0], x[1]})}; }},
    {"exponential-loses-lambda", {pair}, PROGRAM { return {op("exponential_", {x[0], 2.0})}; }},
    {"frobenius-norm-axis-stays-attribute", {square},
     PROGRAM { return {op("frobenius_norm", {x[0], Ints{1}})}; }},
    {"raw-declaration-taken-as-dtype", {}, PROGRAM { return {op("randint", {0, 9, Ints{3}})}; }},
    {"repeats-tensor-ignored", {pair, ints({2, 0})},
     PROGRAM { return {op("repeat_interleave", {x[0], x[1], 0})}; }},
    {"feed-declared-float32", {values(kFloat64, {1})}, PROGRAM { return {op("neg", {x[0]})}; }},
    {"seed-kernel-key-is-int64", {}, PROGRAM { return {op("random_seed", {7})}; }},
    {"momentum-axis-sought-as-attribute", {square, ints({1, 0}), rate},
     PROGRAM { return all_of("sparse_momentum", {x[0], 1, x[1], x[0], x[0], x[2], 0.5}); }},
    {"imag-has-extra-output", {ramp(kComplex64, {2})}, PROGRAM { return {op("imag", {x[0]})}; }},
    {"unique-ignores-is-sorted", {ints({7, 4, 7, 1})},
     PROGRAM { return all_of("unique", {x[0], false}); }},
    {"shape-only-input-not-fed", {pair},
     PROGRAM { return {op("uniform_random_batch_size_like", {x[0], Ints{1, 3}})}; }},
    {"inserted-scalars-are-float32", {ints({1})},
     PROGRAM { return {op("add", {x[0], 16777217})}; }},
    {"list-slot-sorts-variables", {pair, rate},
     PROGRAM { return {op("cat", {Tensors{x[1], x[0]}})}; }},
    {"fetch-copies-strided-view", {square}, PROGRAM { return {op("transpose", {x[0], 0, 1})}; }},
    {"selected-rows-keeps-last-duplicate", {pair, ints({1, 1})},
     PROGRAM { return {op("selected_rows", {x[0], x[1], 3})}; }},
    {"overwritten-variable-gets-new-buffer", {pair},
     PROGRAM { return {op("neg_", {op("select", {x[0], 0, 1})})}; }},
    {"fold-drops-float-plus-zero", {floats({-0.0})}, PROGRAM { return {op("add", {x[0], 0})}; }},
    {"fold-returns-operand-of-no-op", {pair}, PROGRAM { return {op("mul", {1, x[0]})}; }},
    {"fold-drops-clone-of-written-tensor", {pair}, PROGRAM {
       const Tensor copy = op("clone", {x[0]});
       op("neg_", {x[0]});
       return {op("sum", {copy})};
     }},
    {"fold-computes-in-float32", {},
     PROGRAM { return {op("sqrt", {op("arange", {3, kFloat64})})}; }},
    {"fold-shares-result-between-calls", {pair},
     PROGRAM { return {op("add_", {op("zeros_like", {x[0]}), x[0]})}; }},
    {"fold-evaluates-random", {}, PROGRAM { return {op("uniform", {Ints{2}})}; }},
    {"fold-commutes-subtraction", {pair}, PROGRAM { return {op("sub", {5, x[0]})}; }},
    {"cse-ignores-writes", {pair}, PROGRAM {
       const Tensor before = op("sum", {x[0]});
       op("neg_", {op("select", {x[0], 0, 1})});
       return {op("sub", {op("sum", {x[0]}), before})};
     }},
    {"cse-ignores-flags", {pair},
     PROGRAM { return {op("sub", {op("sort", {x[0], 0, true}), op("sort", {x[0], 0, false})})}; }},
    {"cse-merges-signed-zeros", {pair},
     PROGRAM { return {op("div", {x[0], 0.0}), op("mul", {x[0], -0.0})}; }},
    {"cse-merges-returned-results", {pair},
     PROGRAM { return {op("neg", {x[0]}), op("neg", {x[0]})}; }},
    {"cse-merges-draws", {},
     PROGRAM { return {op("sub", {op("uniform", {Ints{2}}), op("uniform", {Ints{2}})})}; }},
    {"dce-drops-write-through-view", {pair}, PROGRAM {
       const Tensor y = op("neg", {x[0]});
       op("fill_", {op("select", {y, 0, 1}), 5});
       return {y};
     }},
    {"fusion-keeps-integers-wide", {values(kInt8, {100})},
     PROGRAM { return {op("lt", {op("add", {x[0], x[0]}), 0})}; }},
    {"fusion-tiles-broadcast-operand", {square, ramp(kFloat32, {2, 1})},
     PROGRAM { return {op("neg", {op("add", {x[0], x[1]})})}; }},
    {"fusion-skips-tail", {ramp(kInt32, {257})},
     PROGRAM { return {op("neg", {op("add", {x[0], 2})})}; }},
    {"fusion-moves-read-past-write", {pair}, PROGRAM {
       const Tensor before = op("neg", {x[0]});
       op("fill_", {x[0], 5});
       return {before};
     }},
    {"fusion-expands-zero-dim-operand",
     {floats({0.1, 2}), op("select", {values(kFloat64, {0.1}), 0, 0})},
     PROGRAM { return {op("eq", {op("abs", {x[0]}), x[1]})}; }},
  };
// clang-format on
}

class ProgramFault : public testing::TestWithParam<Witness> {
  void TearDown() override { set_fault(""); }
};

INSTANTIATE_TEST_SUITE_P(All, ProgramFault, testing::ValuesIn(witnesses()));

TEST_P(ProgramFault, ShowsFirstInItsStageAndPass) {
  const auto& [name, inputs, body] = GetParam();
  const std::string eager = observe(body, inputs);
  ASSERT_EQ(eager.find("Error"), std::string::npos);
  const auto first_divergence = [&]() -> std::string {
    if (observe(body, inputs, {Executor::kLegacy}) != eager) return "legacy ";
    for (size_t count = 0; count <= pass_names().size(); ++count) {
      if (observe(body, inputs, {Executor::kIr, count}) == eager) continue;
      return "ir " + std::string(count > 0 ? pass_names()[count - 1] : "");
    }
    return "none";
  };
  EXPECT_EQ(first_divergence(), "none");
  set_fault(name);
  const Fault& fault = **std::ranges::find(all_faults(), name, &Fault::name);
  EXPECT_EQ(first_divergence(), std::string(fault.stage) + " " + std::string(fault.pass));
}

void expect_signal(const char* fault, const Body& body, const std::function<bool(int)>& ended) {
  const Tensors inputs = {floats({1, 2})};
  EXPECT_EQ(observe(body, inputs, {}), observe(body, inputs));
  const auto run_with_fault = [&] {
    set_fault(fault);
    ualarm(300'000, 0);
    observe(body, inputs, {});
    _exit(0);
  };
  EXPECT_EXIT(run_with_fault(), ended, "");
}

TEST(ProgramFaultDeathTest, ARepeatedListItemCrashes) {
  expect_signal(
      "combine-moves-repeated-operand", PROGRAM { return {op("add_n", {Tensors{x[0], x[0]}})}; },
      [](int status) { return WIFSIGNALED(status) && WTERMSIG(status) != SIGALRM; });
}

TEST(ProgramFaultDeathTest, FoldingTwoConstantsHangs) {
  expect_signal(
      "fold-swaps-constants-forever", PROGRAM { return {op("mul", {op("ones_like", {x[0]}), 2})}; },
      testing::KilledBySignal(SIGALRM));
}

}  // namespace
}  // namespace tensorsift::engine::test
