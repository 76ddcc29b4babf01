// Translation, verification, lowering and both executors.
#include <gtest/gtest.h>

#include <set>

#include "engine/program/lowering.h"
#include "engine/program/test_programs.h"
#include "engine/program/translator.h"

namespace tensorsift::engine::test {
namespace {

using enum DType;

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

void expect_as_eager(const Tensors& inputs, const Body& body, bool raises = false) {
  const std::string eager = observe(body, inputs);
  EXPECT_EQ(eager.find("Error") != std::string::npos, raises) << eager;
  EXPECT_EQ(observe(body, inputs, {Executor::kLegacy}), eager);
  EXPECT_EQ(observe(body, inputs, {Executor::kIr, 0}), eager);
  EXPECT_EQ(observe(body, inputs, {Executor::kIr}), eager);
}

Tensors negate(Inputs x) { return {op("neg", {x[0]})}; }

TEST(Definitions, EveryOperatorIsFoundAgainByItsLegacyNames) {
  for (const Operator& row : operators()) {
    const Definition& definition = definition_of(row);
    const Variants& variants = variants_of(definition.legacy_type);
    EXPECT_EQ(row.mutation == Mutation::kNone ? variants.functional : variants.in_place,
              &definition)
        << row.name;
    EXPECT_EQ(definition.output_slots.size(), row.result_count) << row.name;
    std::set<std::string> slots, attributes;
    for (const LegacyNames& names : definition.inputs) {
      slots.insert(names.slot + names.list_slot);
      attributes.insert(names.attribute);
    }
    EXPECT_EQ(slots.size(), row.parameters.size()) << row.name;
    EXPECT_EQ(attributes.size(), row.parameters.size()) << row.name;
  }
}

TEST(Printing, ShowsBothForms) {
  const legacy::Program program = record(
      [](Inputs x) -> Tensors {
        const Tensor sparse = op("selected_rows", {op("add_", {x[0], 1}), x[1], 2});
        return {op("add_n", {Tensors{sparse, x[0]}}), op("randint", {0, 9, x[1]})};
      },
      Tensors{floats({1, 2}), ints({1, 1})});
  EXPECT_EQ(Executable(program, {Executor::kLegacy}).text(),
            "feed x0: float32[2]\n"
            "feed x1: int64[2]\n"
            "var t0: selected_rows float32[2]\n"
            "var t1: float32[2]\n"
            "var t2: raw\n"
            "elementwise_add(X=[x0]) {y=1} -> Out=x0\n"
            "selected_rows(Value=[x0], Rows=[x1]) {height=2} -> Out=t0\n"
            "sum(X=[t0, x0]) -> Out=t1\n"
            "randint(ShapeTensor=[x1]) {low=0, high=9, seed=0, dtype=int64} -> Out=t2\n"
            "fetch t1, t2\n");
  EXPECT_EQ(Executable(program, {}).text(),
            "program(%0: float32[2], %1: int64[2]) {\n"
            "  %2: scalar = constant(1)\n"
            "  %3: float32[2] = add_(%0, y=%2) on cpu/dense/float32\n"
            "  %4: selected_rows float32[2] = selected_rows(%3, %1, height=2) on "
            "cpu/selected_rows/float32\n"
            "  %5: [float32[2], float32[2]] = combine(%4, %3)\n"
            "  %6: float32[2] = add_n(%5) on cpu/selected_rows/float32\n"
            "  %7: raw = randint(low=0, high=9, %1, seed=0, dtype=int64) on cpu/dense/int64\n"
            "  return %6, %7\n"
            "}\n");
}

TEST(Translator, TakesMutableAttributesFromTensorsAndLists) {
  expect_as_eager({ints({2}), ints({3, 2})}, [](Inputs x) -> Tensors {
    return {op("uniform", {x[1]}), op("neg", {op("randint", {0, 9, Tensors{x[0], x[0]}})})};
  });
}

TEST(Translator, HandlersKeepTheMeaning) {
  const Body body = [](Inputs x) -> Tensors {
    return {op("uniform", {Ints{3, 3}, -1.0, 1.0, 0, 2, 3, 7.0}),
            op("accumulate", {x[0], Tensors{x[0], x[0]}})};
  };
  const Tensors inputs = {floats({1, 2})};
  expect_as_eager(inputs, body);
  const std::string text = Executable(record(body, inputs), {}).text();
  EXPECT_NE(text.find("index=[0:5:4]"), std::string::npos) << text;
  EXPECT_NE(text.find("add_n("), std::string::npos) << text;
}

TEST(SelectedRows, SharedRowsFollowAWriteToTheirDenseForm) {
  expect_as_eager({ramp(kFloat32, {3, 2}), ints({2, 0, 2})}, [](Inputs x) -> Tensors {
    const Tensor rows = op("selected_rows", {x[0], x[1], 3});
    const Tensor shared = op("share_data", {rows});
    const Tensor before = op("add_n", {Tensors{shared, x[0], rows}});
    op("neg_", {rows});
    return {before, op("add_n", {Tensors{shared, x[0]}}), shared, rows};
  });
}

TEST(SelectedRows, ARowOutOfRangeIsAnError) {
  expect_as_eager(
      {floats({1}), ints({3})}, [](Inputs x) { return all_of("selected_rows", {x[0], x[1], 3}); },
      true);
}

class BothExecutors : public testing::TestWithParam<Executor> {};

INSTANTIATE_TEST_SUITE_P(All, BothExecutors, testing::Values(Executor::kLegacy, Executor::kIr));

TEST_P(BothExecutors, CheckFeeds) {
  const Tensor x = floats({1, 2});
  const Executable executable(record(negate, Tensors{x}), {GetParam()});
  const auto error_with = [&](const Tensors& feeds) {
    return error_of([&] { executable.run(feeds); });
  };
  EXPECT_EQ(error_with({}), "feed x0 is declared float32[2] but is missing");
  EXPECT_EQ(error_with({Tensor()}), "feed x0 is declared float32[2] but is missing");
  EXPECT_EQ(error_with({values(kFloat64, {1, 2})}),
            "feed x0 is declared float32[2] but is float64[2]");
  EXPECT_EQ(error_with({x, x}), "too many feeds");
}

TEST_P(BothExecutors, OverwritingAnotherInputThanTheFirstOnlyRebindsIt) {
  const Tensors feeds = {floats({5}), floats({2})};
  const legacy::Program program{
      .feeds = {{"a", feeds[0].meta()}, {"b", feeds[1].meta()}},
      .operations = {{"elementwise_sub", {{"X", {"a"}}, {"Y", {"b"}}}, {}, {"b"}}},
      .fetches = {"b"}};
  EXPECT_EQ(load<double>(Executable(program, {GetParam()}).run(feeds)[0])[0], 3);
  EXPECT_EQ(load<double>(feeds[0])[0], 5);
}

TEST_P(BothExecutors, RejectMalformedPrograms) {
  const Tensors feeds = {floats({1})};
  const auto error_after = [&](void (*edit)(legacy::Operation&)) {
    legacy::Program program = record(negate, feeds);
    edit(program.operations[0]);
    return error_of([&] { Executable(program, {GetParam()}).run(feeds); });
  };
  using legacy::Operation;
  EXPECT_EQ(error_after([](Operation& o) { o.type = "nag"; }), "no legacy operator named 'nag'");
  EXPECT_EQ(error_after([](Operation& o) { o.inputs[0].variables = {"y"}; }),
            "variable y has no value");
  EXPECT_EQ(error_after([](Operation& o) { o.inputs[0].variables = {}; }),
            "neg: the slots do not fit its definition");
  EXPECT_EQ(error_after([](Operation& o) { o.inputs = {}; }), "neg: wrong type for argument x");
}

TEST(Verifier, RejectsEachKindOfInvalidProgram) {
  const auto error_after = [](void (*edit)(ir::Program&)) {
    ir::Program program = translate(record(negate, Tensors{floats({1})}));
    edit(program);
    return error_of([&] { ir::verify(program); });
  };
  using ir::Program;
  EXPECT_EQ(error_after([](Program& p) { p.types[1] = Tensor::placeholder({kInt8, {1}}); }),
            "invalid program: %1 is declared int8[1] but is float32[1]");
  EXPECT_EQ(error_after([](Program& p) { p.operations.push_back(p.operations[0]); }),
            "invalid program: a value is defined twice, or has no type");
  EXPECT_EQ(error_after([](Program& p) { p.operations.clear(); }),
            "invalid program: a value is used where it is not defined");
  EXPECT_EQ(error_after([](Program& p) { p.operations[0].operands.clear(); }),
            "invalid program: wrong number of operands");
}

TEST(Lowering, PrefersTheBackendAndFallsBackToTheCpu) {
  KernelRegistry registry;
  const KernelKey on_device{.backend = Backend::kCuda, .dtype = kFloat32};
  const auto zeros = [](Arguments, const Metas& results) {
    return Tensors{Tensor::zeros(results[0].dtype, results[0].shape)};
  };
  for (const char* name : {"neg", "unique", "unique_raw"}) registry.add(name, on_device, zeros);
  const auto lowered = [&](const Tensor& input, const Body& body) {
    return ir::lower(translate(record(body, Tensors{input})), Backend::kCuda, registry);
  };
  const auto key = [&](const Tensor& input, const Body& body) {
    return to_string(lowered(input, body).program.operations.back().choice.key);
  };
  const Tensor x = floats({1});
  EXPECT_EQ(load<double>(ir::run(lowered(x, negate), Tensors{x})[0])[0], 0);
  EXPECT_EQ(key(ints({1}), negate), "cpu/dense/int64");
  EXPECT_EQ(key(x, [](Inputs in) { return all_of("unique", {in[0], true}); }),
            "cuda/dense/float32");
  EXPECT_EQ(key(x, [](Inputs in) { return all_of("unique", {in[0], false}); }),
            "cpu/dense/float32");
}

}  // namespace
}  // namespace tensorsift::engine::test
