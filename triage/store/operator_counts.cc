#include "triage/store/operator_counts.h"

#include <climits>
#include <set>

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

void for_each_tested(const Trial& trial,
                     const std::function<void(size_t row, DType dtype, bool was_refused)>& count) {
  const std::vector<Application>& uses = trial.expected().applications;
  if (uses.empty() || trial.expected().used.has(Feature::kErrors)) return;
  // Of a refused first call, the statements before the refused one ran, and nothing after it did.
  // A later call is refused for what it is given, which says little about the operators.
  std::optional<int> refused;
  if (trial.refused_call() == 0) refused = trial.eager()[0].steps.size();
  std::set<std::tuple<size_t, DType, bool>> seen;
  int latest = 0;
  for (const Application& use : uses) {
    const bool is_next_call = use.statement < std::exchange(latest, use.statement);
    if (trial.refused_call() && (is_next_call || use.statement > refused.value_or(INT_MAX))) break;
    const Operator* row = find_operator(use.name);
    if (row == nullptr) continue;
    for (const OperandClass& operand : use.operands) {
      if (operand.container == Container::kTensor)
        seen.emplace(row - all_operators().data(), operand.dtype, use.statement == refused);
    }
  }
  for (const auto& [row, dtype, was_refused] : seen) count(row, dtype, was_refused);
}

void count_operators(const Trial& trial, OperatorCounts& counts) {
  for_each_tested(trial, [&counts](size_t row, DType dtype, bool was_refused) {
    OperatorCount& count =
        counts[std::string(all_operators()[row].name)][std::string(name_of(dtype))];
    ++(was_refused ? count.refused : count.judged);
  });
}

}  // namespace tensorsift
