// Sorts, scans and searches take shortcuts to stay linear. They must agree with the plain way.
#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "reference/interpreter/test_builders.h"
#include "reference/language/errors.h"
#include "reference/operators/along_axes/lanes.h"

namespace tensorsift::builders {
namespace {

constexpr int64_t kLong = 20'000;

Value result_of(const Term& expression, const Value& x, const char* dialect = "torch") {
  return evaluate(case_of({returns(expression)}, {x}), builtin_dialect(dialect)).calls[0].result;
}

Interval at(const Value& value, int64_t index) { return (*value.array)[index].real; }

bool same(const Interval& a, const Interval& b) {
  return a.may_be_nan == b.may_be_nan && a.has_numbers == b.has_numbers &&
         (!a.has_numbers || (a.low == b.low && a.high == b.high));
}

// Full of ties, near ties and special values.
Value awkward(std::mt19937& random, size_t length) {
  const Numbers pool = {0, -0.0L,  1,  1 + 0x1p-23L, 1 - 0x1p-24L, -1,        2,          0.3L,
                        7, 1e-40L, 50, 0.5L,         -3,           kInfinity, -kInfinity, kNaN};
  const size_t variety = 2 + random() % (pool.size() - 1);
  Numbers numbers(length);
  for (Wide& number : numbers) number = pool[random() % variety];
  return tensor(numbers);
}

Node sorted(const char* name, const Term& x) {
  return function(name, {x, 0, Value::boolean(false)});
}

TEST(LongLanes, ARunningScanGivesWhatEachPrefixDoes) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const Value x = awkward(random, 12);
    // With gradients, each prefix is worked out by itself.
    const Value differentiated = x.deep_copy();
    differentiated.array->requires_grad = true;
    for (const char* name : {"cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"}) {
      const Node scan = function(name, {function("sinh", {"x"}), 0});
      const Value running = result_of(scan, x);
      const Value each_prefix = result_of(scan, differentiated);
      for (int i = 0; i < 12; ++i)
        ASSERT_TRUE(same(at(running, i), at(each_prefix, i))) << name << " " << round << " " << i;
    }
  }
}

TEST(LongLanes, SortedPositionsAreThoseOfEveryElementThatMayLandThere) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    const Value x = awkward(random, 10);
    const char* dialect = round % 4 < 2 ? "torch" : "jax";
    const Node ranges = function(round % 2 == 0 ? "asin" : "neg", {"x"});
    const Value values = result_of(sorted("sort", ranges), x, dialect);
    const Value positions = result_of(sorted("argsort", ranges), x, dialect);
    const Arithmetic in{DType::kFloat32, {}, builtin_dialect(dialect).flushes_denormals};
    const std::vector<Real> lane = Lanes({10}, 0).read(in, *result_of(ranges, x, dialect).array, 0);
    for (int i = 0; i < 10; ++i)
      ASSERT_TRUE(same(at(positions, i), positions_of(lane, at(values, i)))) << round << " " << i;
  }
}

TEST(LongLanes, MembershipIsEqualityWithAnyMember) {
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    const Value x = awkward(random, 8);
    const Node members =
        function(round % 2 == 0 ? "sqrt" : "asin", {awkward(random, 1 + round % 5)});
    const Node candidates = function(round % 4 < 2 ? "sqrt" : "asin", {"x"});
    const Value found = result_of(function("isin", {candidates, members}), x);
    const Value left = result_of(candidates, x);
    for (int i = 0; i < 8; ++i) {
      Interval any;
      result_of(members, x).array->for_each([&](const Element& member) {
        any = either(any, equal(at(left, i), member.real));
      });
      ASSERT_TRUE(same(at(found, i), any)) << round << " " << i;
    }
  }
}

TEST(LongLanes, AreSortedAndScanned) {
  Numbers falling(kLong);
  std::iota(falling.rbegin(), falling.rend(), 1);
  const Value x = tensor(falling, DType::kFloat64);
  EXPECT_EQ(numbers_of(result_of(sorted("sort", "x"), x)),
            Numbers(falling.rbegin(), falling.rend()));
  EXPECT_EQ(numbers_of(result_of(sorted("argsort", "x"), x))[5], kLong - 6);
  EXPECT_EQ(numbers_of(result_of(function("cumsum", {"x", 0}), x)).back(), kLong * (kLong + 1) / 2);
  EXPECT_EQ(numbers_of(result_of(function("cummin", {"x", 0}), x)), falling);
  const Wide total = kLong - std::log(1 - std::exp(-1.0L));
  EXPECT_TRUE(at(result_of(function("logcumsumexp", {"x", 0}), x), kLong - 1).contains(total));
}

TEST(LongLanes, ACallMayMakeOnlySoManyElements) {
  const auto repeated = [](const Node& statement) {
    Case test_case = case_of({}, {Value::of(Array::zeros(DType::kFloat32, {100'000}))});
    test_case.body.assign(60, statement);
    return try_evaluate(test_case, builtin_dialect("torch")).has_value();
  };
  EXPECT_FALSE(repeated(assign("y", function("clone", {"x"}))));
  EXPECT_TRUE(repeated(assign("y", function("unsqueeze", {"x", 0}))));
}

TEST(LongLanes, WhatWouldBeQuadraticIsRefused) {
  Numbers rising(kLong);
  std::iota(rising.begin(), rising.end(), 1);
  const Value equal_leaves = tensor(Numbers(3000, 1));
  equal_leaves.array->requires_grad = true;
  EXPECT_THROW(result_of(function("cumsum", {"x", 0}), equal_leaves), Unmodelled);
  EXPECT_THROW(result_of(sorted("sort", "x"), equal_leaves), Unmodelled);
  EXPECT_THROW(result_of(function("logcumsumexp", {"x", 0}), tensor(rising)), Unmodelled);
}

}  // namespace
}  // namespace tensorsift::builders
