// Which operators a run has tested, on which dtypes.
#pragma once

#include "targets/trial.h"

namespace tensorsift {

struct OperatorCount {
  int64_t judged = 0;
  int64_t refused = 0;
};

// As `[judged, refused]`. With these, OperatorCounts converts to and from Json by itself.
void to_json(Json& json, const OperatorCount& count);
void from_json(const Json& json, OperatorCount& count);

// Cases, by the name of an operator and then of a tensor operand's dtype.
using OperatorCounts = std::map<std::string, std::map<std::string, OperatorCount>>;

void add_counts(const OperatorCounts& more, OperatorCounts& sum);

// Calls `count` once for each operator and dtype that the eager stage of a trial ran or refused.
// The operator is given as its index in the operator table.
void for_each_tested(const Trial& trial,
                     const std::function<void(size_t row, DType dtype, bool was_refused)>& count);
void count_operators(const Trial& trial, OperatorCounts& counts);

}  // namespace tensorsift
