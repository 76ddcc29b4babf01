#include "properties/sweeps/exact.h"

#include <gtest/gtest.h>

#include "properties/sweeps/vector_probe.h"

namespace tensorsift::sweeps {
namespace {

TEST(ErrorInUlps, CountsGapsAtTheExactValue) {
  EXPECT_EQ(error_in_ulps(1, 1 + 0x1p-11, DType::kFloat16), 0.5);
  EXPECT_EQ(error_in_ulps(1, 1 - 0x1p-11, DType::kFloat16), 1);
  EXPECT_EQ(error_in_ulps(-3, -3 - 0x1p-4, DType::kBFloat16), 4);
  EXPECT_EQ(error_in_ulps(0, 0x3p-24, DType::kFloat16), 3);
  EXPECT_EQ(error_in_ulps(5, -2, DType::kInt8), 7);
}

TEST(ErrorInUlps, TakesAnOverflowForTheNextPowerOfTwo) {
  EXPECT_EQ(error_in_ulps(kInfinity, 1e30, DType::kFloat16), 0);
  EXPECT_EQ(error_in_ulps(kInfinity, 65504, DType::kFloat16), 1);
  EXPECT_EQ(error_in_ulps(kNaN, kNaN, DType::kFloat16), 0);
  EXPECT_EQ(error_in_ulps(kNaN, 1, DType::kFloat16), kInfinity);
}

// The formulas and the reference are written apart, so each checks the other.
TEST(ExactFunction, GivesWhatTheReferenceAllows) {
  constexpr std::array<Wide, 12> kNumbers = {0.3, -0.7, 1,  -1,  2.5,  -2.9,
                                             3,   7,    21, -11, 1e-3, -1e-9};
  const Dialect& dialect = builtin_dialect("engine");
  int checked = 0;
  for (const Operator& row : all_operators()) {
    const auto operands = std::ranges::count_if(
        row.parameters, [](Role role) { return !is_plain(role); }, &Parameter::role);
    if (!is_elementwise(row) || (operands > 1 && row.parameters.size() > 2) || row.name == "clamp")
      continue;
    const DType dtype = operands == 1 ? DType::kBFloat16 : DType::kInt8;
    std::vector<Value> vectors = {tensor_of(kNumbers, dtype, {60})};
    if (operands == 2) vectors.push_back(tensor_of(std::span(kNumbers).subspan(1, 5), dtype, {60}));
    std::optional<VectorProbe> line = VectorProbe::of(row, dialect, vectors);
    if (!line || !is_float(line->allowed().dtype)) continue;
    SCOPED_TRACE(row.name);
    ASSERT_NE(exact_function(row), nullptr);
    Array rounded = line->allowed().copy();
    for (int64_t i = 0; i < rounded.size(); ++i)
      rounded[i].real = Interval::exactly(round_to(line->exact()[i], rounded.dtype));
    Measure measure;
    EXPECT_EQ(line->compare(rounded, line->defined(), measure), std::nullopt);
    EXPECT_LE(measure.worst_ulps, 0.5);
    ++checked;
  }
  EXPECT_GE(checked, 60);
}

TEST(VectorProbe, MeasuresAgainstTheExactValueAndNamesTheWorstWrongElement) {
  constexpr std::array<Wide, 3> kInputs = {0, 1, 2};
  VectorProbe line = VectorProbe::of(*find_operator("exp2"), builtin_dialect("engine"),
                                     {tensor_of(kInputs, DType::kFloat16, {3})})
                         .value();
  constexpr std::array<Wide, 3> kResults = {1 + 0x1p-10L, 2 + 0x3p-9L, 4};
  const Value result = tensor_of(kResults, DType::kFloat16, {3});
  Measure measure;
  EXPECT_EQ(line.compare(*result.array, line.defined(), measure), 1);
  EXPECT_EQ(measure.wrong, 2);
  EXPECT_EQ(measure.worst_ulps, 3);
  // A later stage is not blamed for the same elements.
  EXPECT_EQ(line.compare(*result.array, line.defined(), measure), std::nullopt);
}

}  // namespace
}  // namespace tensorsift::sweeps
