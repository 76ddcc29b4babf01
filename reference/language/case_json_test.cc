#include "reference/language/case_json.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/user_error.h"
#include "reference/interpreter/test_builders.h"

namespace tensorsift::builders {
namespace {

// Written out, so that a change to the format cannot go unnoticed.
constexpr std::string_view kStored = R"({
  "format": "tensorsift-case", "version": 1, "parameters": ["x"], "preamble": [],
  "body": [{"kind": "return", "children": [{"kind": "apply", "name": "neg", "form": "method",
                                            "children": [{"kind": "variable", "name": "x"}]}]}],
  "calls": [[{"kind": "literal",
              "value": {"type": "tensor", "dtype": "float16", "shape": [2], "bytes": "003c00c1"}}]]
})";

TEST(StoredCase, VersionOneStillReads) {
  const Case test_case = parse_case(kStored);
  EXPECT_EQ(numbers_of(evaluate(test_case, builtin_dialect("torch")).calls[0].result),
            (Numbers{-1, 2.5}));
  EXPECT_EQ(to_json(test_case), Json::parse(kStored));
}

TEST(StoredCase, EveryKindOfNodeSurvives) {
  Case original = case_of({}, {1, 2.5});
  original.dynamic = true;
  original.preamble = {assign("count", 0)};
  original.body = nodes({
      Value{},
      "x",
      op("neg", {"x", "y"}, Form::kOut),
      node(Kind::kTuple, {1}),
      node(Kind::kList, {1}),
      node(Kind::kItem, {"x", 1}),
      node(Kind::kSlice, {1, 2, 3}),
      named(Kind::kAttribute, "size", {"x"}),
      node(Kind::kCall, {"g", 1}),
      node(Kind::kConditional, {1, 2, 3}),
      node(Kind::kNot, {1}),
      named(Kind::kComprehension, "i", {"i", "x"}),
      assign("y", 1),
      increase("y", 1),
      node(Kind::kEvaluate, {1}),
      node(Kind::kIf, {1, block({}), block({})}),
      named(Kind::kFor, "i", {"x", block({})}),
      named(Kind::kTry, "IndexError", {block({}), block({})}),
      named(Kind::kDef, "g", {node(Kind::kTuple, {"v"}), block({})}),
      named(Kind::kGlobal, "count"),
      named(Kind::kNonlocal, "y"),
      returns(1),
      block({}),
  });
  const Case read = parse_case(serialize(original));
  EXPECT_EQ(serialize(read), serialize(original));
  EXPECT_TRUE(read.dynamic);
  ASSERT_EQ(read.body.size(), static_cast<size_t>(Kind::kBlock));
  for (size_t i = 0; i < read.body.size(); ++i) {
    // No opaque node is stored.
    EXPECT_EQ(read.body[i].kind, static_cast<Kind>(i + (static_cast<Kind>(i) >= Kind::kOpaque)));
    EXPECT_EQ(read.body[i].name, original.body[i].name);
    EXPECT_EQ(read.body[i].form, original.body[i].form);
  }
}

TEST(StoredCase, ElementsKeepTheirBits) {
  for (DType dtype : kAllDTypes) {
    const DTypeInfo& format = info(dtype);
    Numbers numbers = {format.lowest, format.highest};
    if (!is_integral(dtype)) {
      numbers.insert(numbers.end(),
                     {-0.0L, format.smallest_normal * format.epsilon, -kInfinity, kNaN});
    }
    const Value read = value_from_json(to_json(tensor(numbers, dtype)));
    ASSERT_EQ(read.array->dtype, dtype);
    for (size_t i = 0; i < numbers.size(); ++i) {
      EXPECT_TRUE((*read.array)[i].real.contains(numbers[i])) << name_of(dtype) << " at " << i;
    }
  }
}

TEST(StoredCase, BadTextIsAUserError) {
  for (const std::string& text : {std::string(), std::string("[]"), std::string(100000, '['),
                                  std::string(kStored.substr(0, 80))}) {
    EXPECT_THROW(parse_case(text), UserError) << text.substr(0, 80);
  }
}

TEST(StoredCase, BadFieldsAreUserErrors) {
  const std::vector<std::pair<const char*, const char*>> changes = {
      {"/format", R"("other")"},
      {"/version", "2"},
      {"/parameters/0", R"("not a name")"},
      {"/parameters", "[]"},
      {"/calls", "[]"},
      {"/body", "7"},
      {"/body/0/kind", R"("while")"},
      {"/body/0/children", "[]"},
      {"/body/0/children/0/form", R"("other")"},
      {"/calls/0/0/value/bytes", R"("003c")"},
      {"/calls/0/0/value/bytes", R"("003c00zz")"},
      {"/calls/0/0/value/shape", "[-1, -2]"},
      {"/calls/0/0/value/shape", "[2.5]"},
      {"/calls/0/0/value/shape", "[4294967296, 4294967296]"},
      {"/calls/0/0/value/type", R"("python")"},
  };
  for (const auto& [path, value] : changes) {
    Json json = Json::parse(kStored);
    json[Json::json_pointer(path)] = Json::parse(value);
    EXPECT_THROW(case_from_json(json), UserError) << path << " = " << value;
  }
}

TEST(StoredCase, HoldsNoPythonSource) {
  const Node call{
      Node::Kind::kOpaque, std::string("open(") + Node::kHole + ")", {Node::variable("x")}};
  const Case opaque{
      .parameters = {"x"}, .body = {Node::of(Node::Kind::kReturn, {call})}, .calls = {{Node{}}}};
  EXPECT_EQ(serialize(case_from_json(to_json(opaque), OpaqueNodes::kAllowed)), serialize(opaque));
  EXPECT_THROW(parse_case(serialize(opaque)), UserError);
}

}  // namespace
}  // namespace tensorsift::builders
