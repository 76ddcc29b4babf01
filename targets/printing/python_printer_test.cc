#include "targets/printing/python_printer.h"

#include <gmock/gmock.h>

#include "reference/interpreter/test_builders.h"
#include "targets/printing/python_literals.h"

namespace tensorsift {
namespace {

using namespace builders;
using testing::HasSubstr;

std::string printed(const Term& expression) {
  const std::string text =
      print_snippet(case_of({returns(expression)}, {tensor({1})}), builtin_dialect("torch"));
  const size_t start = text.find("return ") + 7;
  return text.substr(start, text.find('\n', start) - start);
}

TEST(Printer, ParenthesizesWhereMeaningDependsOnIt) {
  EXPECT_EQ(printed(op("mul", {op("add", {op("abs", {"x"}), "x"}), "x"})), "(abs(x) + x) * x");
  EXPECT_EQ(printed(op("pow", {-2, "x"})), "(-2) ** x");
  EXPECT_EQ(printed(op("sin", {op("neg", {"x"})}, Form::kMethod)), "(-x).sin()");
  EXPECT_EQ(printed(function("sin", {op("neg", {"x"})})), "torch.sin(-x)");
}

TEST(Printer, LeavesOutDefaultKeywords) {
  const Value no = Value::boolean(false);
  EXPECT_EQ(printed(op("sum", {"x", Value{}, no}, Form::kMethod)), "x.sum()");
  EXPECT_EQ(printed(function("sum", {"x", 0, no})), "torch.sum(x, dim=0)");
  EXPECT_EQ(printed(op("clamp", {"x", Value{}, 1.5}, Form::kInplace)), "x.clamp_(max=1.5)");
}

TEST(Printer, GivesLongArraysAsBytes) {
  Numbers numbers(4096, 1);
  EXPECT_EQ(printed(tensor(numbers)), "torch.full((4096,), 1.0, dtype=torch.float32)");
  numbers[0] = -2;
  const std::string text = printed(tensor(numbers, DType::kBFloat16));
  EXPECT_THAT(text, HasSubstr("torch.tensor(np.frombuffer(bytes.fromhex(\"000000c00000803f"));
  EXPECT_THAT(text, HasSubstr("\"float32\").reshape((4096,)).tolist(), dtype=torch.bfloat16)"));
}

TEST(Printer, BuildsOverlappingArgumentsStepByStep) {
  const Case overlapping{.parameters = {"x", "y"},
                         .body = nodes({returns("y")}),
                         .calls = {nodes({tensor({1}), "x"})}};
  EXPECT_THAT(print_snippet(overlapping, builtin_dialect("torch")),
              HasSubstr("    y = x\n    calls.append((x, y))\n"));
}

TEST(Literals, KeepEveryBit) {
  const auto literal = [](const Value& value) {
    return python_literal(value, builtin_dialect("torch"));
  };
  EXPECT_EQ(literal(tensor({-0.0L, kNaN, 0.1L})),
            "torch.tensor([-0.0, float(\"nan\"), 0.1], dtype=torch.float32)");
  EXPECT_EQ(literal(tensor({0.1L}, DType::kFloat16)),
            "torch.tensor([0.099975586], dtype=torch.float16)");
  EXPECT_EQ(literal(tensor({info(DType::kFloat32).highest})),
            "torch.tensor([3.4028234663852886e+38], dtype=torch.float32)");
  EXPECT_EQ(literal(Value::integer(INT64_MIN)), "-9223372036854775808");
  EXPECT_EQ(literal(tensor({0, 0, 0, -0.0L})),
            "torch.tensor([0.0, 0.0, 0.0, -0.0], dtype=torch.float32)");
}

TEST(Literals, KeepTextAsText) {
  EXPECT_EQ(python_literal(Value::string("\"); exit(\n"), builtin_dialect("torch")),
            R"("\"); exit(\n")");
}

}  // namespace
}  // namespace tensorsift
