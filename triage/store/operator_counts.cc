#include "triage/store/operator_counts.h"

#include <climits>

namespace tensorsift {

void to_json(Json& json, const OperatorCount& count) { json = {count.judged, count.refused}; }

void from_json(const Json& json, OperatorCount& count) { count = {json.at(0), json.at(1)}; }

void add_counts(const OperatorCounts& more, OperatorCounts& sum) {
  for (const auto& [name, by_dtype] : more) {
    for (const auto& [dtype, count] : by_dtype) {
      sum[name][dtype].judged += count.judged;
      sum[name][dtype].refused += count.refused;
    }
  }
}

std::vector<TestedUse> tested_uses(const Trial& trial) {
  const std::vector<Application>& uses = trial.expected().applications;
  if (uses.empty() || trial.expected().used.has(Feature::kErrors)) return {};
  // Of a refused first call, the statements before the refused one ran, and nothing after it did.
  // A later call is refused for what it is given, which says little about the operators.
  std::optional<int> refused;
  if (trial.refused_call() == 0) refused = trial.eager()[0].steps.size();
  std::map<std::tuple<size_t, DType, bool>, bool> seen;
  int latest = 0;
  for (const Application& use : uses) {
    const bool is_next_call = use.statement < std::exchange(latest, use.statement);
    if (trial.refused_call() && (is_next_call || use.statement > refused.value_or(INT_MAX))) break;
    const Operator* row = find_operator(use.name);
    if (row == nullptr) continue;
    for (const OperandClass& operand : use.operands) {
      if (operand.container != Container::kTensor) continue;
      seen[{row - all_operators().data(), operand.dtype, use.statement == refused}] |=
          std::ranges::all_of(use.operands, [&operand](const OperandClass& other) {
            return other.container == Container::kTensor && other.dtype == operand.dtype;
          });
    }
  }
  std::vector<TestedUse> tested;
  tested.reserve(seen.size());
  for (const auto& [use, has_one_dtype] : seen)
    tested.push_back({get<0>(use), get<1>(use), get<2>(use), has_one_dtype});
  return tested;
}

void count_operators(const Trial& trial, OperatorCounts& counts) {
  for (const TestedUse& use : tested_uses(trial)) {
    OperatorCount& count = counts[all_operators()[use.row].name][std::string(name_of(use.dtype))];
    ++(use.was_refused ? count.refused : count.judged);
  }
}

}  // namespace tensorsift
