#include "reference/dialects/dialect.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/user_error.h"
#include "reference/interpreter/test_builders.h"
#include "reference/language/errors.h"

namespace tensorsift::builders {
namespace {

using enum DType;

std::vector<std::string> holes_in(const std::string& text) {
  std::vector<std::string> holes;
  for (size_t at = text.find('{'); at != std::string::npos; at = text.find('{', at + 1)) {
    holes.push_back(text.substr(at + 1, text.find('}', at) - at - 1));
  }
  return holes;
}

void expect_holes_fit(const Operator& row, const Support& support, Form form) {
  std::set<std::string> allowed;
  std::set<std::string> needed;
  for (const Parameter& parameter : row.parameters) {
    allowed.insert(parameter.name);
    if (!support.fixed_flags.contains(parameter.name)) needed.insert(parameter.name);
  }
  if (form == Form::kOut) allowed.insert(*needed.insert("out").first);
  for (const std::string& spelling : support.spellings[static_cast<int>(form)]) {
    for (const std::string& hole : holes_in(spelling)) {
      EXPECT_TRUE(allowed.contains(hole)) << spelling << " has no parameter " << hole;
      needed.erase(hole);
    }
    // Only the first spelling is printed, so only it must take every argument.
    EXPECT_TRUE(needed.empty()) << spelling << " drops " << *needed.begin();
  }
}

TEST(Dialect, EachFileLoadsAndItsSpellingsFitTheirOperators) {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(DIALECT_FOLDER)) {
    if (file.path().extension() != ".toml") continue;
    const std::string name = file.path().stem();
    SCOPED_TRACE(name);
    const Dialect& dialect = builtin_dialect(name);
    EXPECT_EQ(dialect.name, name);
    for (const auto& [row, support] : dialect.operators) {
      for (size_t form = 0; form < kFormNames.size(); ++form) {
        expect_holes_fit(*row, support, static_cast<Form>(form));
      }
    }
    ++count;
  }
  EXPECT_GE(count, 4);
}

TEST(Dialect, AnExtensionChangesOnlyWhatItNames) {
  const Dialect dialect = make_dialect(nlohmann::json::parse(R"({
    "extends": "torch", "name": "mine", "update_in_place": false,
    "operators": [{"names": "sin", "absent": true}, {"names": "exp", "ulps": 9}]})"));
  EXPECT_FALSE(dialect.updates_in_place(*find_operator("add")));
  EXPECT_EQ(dialect.support(*find_operator("sin")), nullptr);
  EXPECT_EQ(dialect.support(*find_operator("exp"))->accuracy.ulps, 9);
  EXPECT_EQ(dialect.support(*find_operator("cos"))->accuracy.ulps, Accuracy{}.ulps);
}

TEST(Dialect, ABadDescriptionIsAUserError) {
  for (const char* text : {R"("no_such_dialect")", "{}", R"({"extends": "torch", "dtypes": "x"})",
                           R"({"extends": "torch", "operators": [{"names": "no_such"}]})"}) {
    EXPECT_THROW(make_dialect(nlohmann::json::parse(text)), UserError) << text;
  }
}

Value vector_of(DType dtype) { return tensor({1}, dtype); }
Value one(Container container, DType dtype) {
  return Value::scalar(container, dtype, {Interval::exactly(1)});
}

TEST(Dialect, TorchPromotesAsPyTorchDoes) {
  using enum Container;
  struct Row {
    DType left;
    Value right;
    DType result;
    const char* name = "add";
  };
  const std::vector<Row> table = {
      {kInt32, vector_of(kFloat32), kFloat32},
      {kInt64, vector_of(kFloat16), kFloat16},
      {kInt32, vector_of(kInt64), kInt64},
      {kUInt8, vector_of(kInt8), kInt16},
      {kFloat16, vector_of(kBFloat16), kFloat32},
      {kFloat64, vector_of(kComplex64), kComplex128},
      {kInt64, vector_of(kComplex64), kComplex64},
      {kInt32, vector_of(kInt32), kFloat32, "div"},
      {kFloat32, one(kTensor, kFloat64), kFloat32},
      {kInt32, one(kTensor, kFloat64), kFloat64},
      {kFloat32, one(kNumpyScalar, kFloat64), kFloat32},
      {kInt32, one(kNumpyScalar, kInt64), kInt32},
      {kInt32, Value::real(1.5), kFloat32},
      {kBool, Value::integer(1), kInt64},
      {kFloat16, Value::real(1.5), kFloat16},
      {kFloat64, one(kPythonScalar, kComplex128), kComplex128},
  };
  const Setting setting{builtin_dialect("torch")};
  for (const Row& row : table) {
    std::array operands = {vector_of(row.left), row.right};
    for (int order = 0; order < 2; ++order) {
      const Value result = apply(*find_operator(row.name), Form::kOperator, operands, setting);
      EXPECT_EQ(name_of(result.array->dtype), name_of(row.result))
          << name_of(row.left) << " with " << row.right.type_name();
      std::swap(operands[0], operands[1]);
    }
  }
}

TEST(Dialect, TorchsComplexHalfIsOutsideTheLanguage) {
  for (DType dtype : {kFloat16, kBFloat16}) {
    const std::array operands = {vector_of(dtype), one(Container::kPythonScalar, kComplex128)};
    EXPECT_THROW(
        apply(*find_operator("add"), Form::kOperator, operands, {builtin_dialect("torch")}),
        Unmodelled);
  }
}

TEST(Dialect, PaddleKeepsThePrecisionOfAZeroDimOperandBetweenRealAndComplex) {
  const auto sum_dtype = [](DType left, const Value& right, const char* dialect) {
    const std::array operands = {vector_of(left), right};
    return apply(*find_operator("add"), Form::kOperator, operands, {builtin_dialect(dialect)})
        .array->dtype;
  };
  for (const auto& [left, right] : {std::pair(kFloat32, kComplex128), {kComplex64, kFloat64}}) {
    EXPECT_EQ(sum_dtype(left, one(Container::kTensor, right), "paddle"), kComplex128);
    EXPECT_EQ(sum_dtype(left, one(Container::kPythonScalar, right), "paddle"), kComplex64);
    EXPECT_EQ(sum_dtype(left, one(Container::kTensor, right), "torch"), kComplex64);
  }
}

}  // namespace
}  // namespace tensorsift::builders
