// Which operators a run has tested, on which dtypes.
#pragma once

#include <set>

#include "targets/trial.h"

namespace tensorsift {

struct OperatorCount {
  int64_t judged = 0;
  int64_t refused = 0;
};

// One use of an operator on the eager stage.
struct TestedUse {
  size_t row;  // Its index in the operator table.
  DType dtype;
  bool was_refused;
  bool has_one_dtype;  // All of its tensors have `dtype`.
};

// The names of dtypes, by the name of an operator.
using DTypesByOperator = std::map<std::string, std::set<std::string>>;

// What an eager stage ran on tensors of one dtype, and never refused.
struct RanOperators {
  std::string stage;
  DTypesByOperator operators;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RanOperators, stage, operators)

// Where a run keeps that, among its extra fields.
inline constexpr const char* kRanField = "ran";

// As `[judged, refused]`. With these, OperatorCounts converts to and from Json by itself.
void to_json(Json& json, const OperatorCount& count);
void from_json(const Json& json, OperatorCount& count);

// Cases, by the name of an operator and then of a tensor operand's dtype.
using OperatorCounts = std::map<std::string, std::map<std::string, OperatorCount>>;

void add_counts(const OperatorCounts& more, OperatorCounts& sum);

// One for each operator and dtype that the eager stage of a trial ran, and for each that it
// refused.
std::vector<TestedUse> tested_uses(const Trial& trial);
void count_operators(const Trial& trial, OperatorCounts& counts);

}  // namespace tensorsift
