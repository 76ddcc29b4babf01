#include "engine/program/ir.h"

#include <gtest/gtest.h>

namespace tensorsift::engine::ir {
namespace {

Program negation(const Meta& input_type, const Meta& result_type) {
  Program program;
  const Operator& neg = find_operator("neg");
  program.inputs = {program.add_value(input_type)};
  program.outputs = {program.add_value(result_type)};
  program.operations.push_back({&neg, &neg.kernel, {program.inputs[0]}, program.outputs});
  return program;
}

Meta pair_of(DType dtype) { return {dtype, {2}}; }

TEST(Verifier, RejectsATypeThatTheOperatorDoesNotInfer) {
  EXPECT_NO_THROW(verify(negation(pair_of(DType::kInt8), pair_of(DType::kInt8))));
  EXPECT_THROW(verify(negation(pair_of(DType::kInt8), pair_of(DType::kInt16))), Error);
}

TEST(Verifier, RejectsASecondDefinitionAndAUseWithoutOne) {
  Program program = negation(pair_of(DType::kInt8), pair_of(DType::kInt8));
  program.operations.push_back(program.operations[0]);
  EXPECT_THROW(verify(program), Error);
  program.operations.clear();
  EXPECT_THROW(verify(program), Error);
}

TEST(IrExecutor, ChecksFeeds) {
  const Program program = negation(pair_of(DType::kInt8), pair_of(DType::kInt8));
  EXPECT_THROW(run(program, {}), Error);
  EXPECT_THROW(run(program, Tensors{Tensor::zeros(DType::kInt8, {3})}), Error);
  EXPECT_EQ(run(program, Tensors{Tensor::zeros(DType::kInt8, {2})})[0].shape(), Shape{2});
}

}  // namespace
}  // namespace tensorsift::engine::ir
