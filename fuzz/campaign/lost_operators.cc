#include "fuzz/campaign/lost_operators.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/text.h"
#include "fuzz/generate/generator.h"
#include "triage/minimize/cost.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

constexpr size_t kRefusalsInARow = 24;
constexpr int kMostProbes = 200;

struct Refusal {
  Case test_case;
  Cost cost;
  Error error;
};

// The simplest of many calls on tensors of `dtype`, unless eager takes one of them.
std::optional<Refusal> refusal_of(Target& target, const Operator& row, const std::string& dtype) {
  const Profile profile(target.dialect(), target.dialect().features_of(target.eager().name),
                        {CaseKind::kPrograms, {row.name}, {dtype}});
  SeededChoices choices(1);
  std::vector<Refusal> refusals;
  for (int i = 0; i < kMostProbes && refusals.size() < kRefusalsInARow; ++i) {
    const std::optional<Case> probe = generate_single(profile, choices, row, *dtype_named(dtype));
    if (!probe) continue;
    Evaluation expected = evaluate(*probe, target.dialect());
    // The arguments may be views, which are applications too.
    const auto use = std::ranges::find(expected.applications, row.name, &Application::name);
    const bool has_one_dtype =
        use != expected.applications.end() &&
        std::ranges::all_of(use->operands, [&dtype](const OperandClass& operand) {
          return operand.container == Container::kTensor && name_of(operand.dtype) == dtype;
        });
    if (!has_one_dtype || expected.used.has(Feature::kGradients)) continue;
    const Cost cost = cost_of(*probe, expected);
    const Trial trial(target, *probe, std::move(expected));
    if (!trial.refused_call()) return std::nullopt;
    refusals.push_back({*probe, cost, trial.eager()[0].error});
  }
  if (refusals.size() < kRefusalsInARow) return std::nullopt;
  return std::ranges::min(refusals, {}, &Refusal::cost);
}

// It is right as soon as the call runs, whatever that gives.
Source script_of(Case test_case, const Dialect& dialect) {
  test_case.body.back().kind = Node::Kind::kEvaluate;
  return {print_snippet(with_tidy_names(std::move(test_case)), dialect) +
          "\n\ndef expected():\n    return [None]\n"};
}

}  // namespace

DTypesByOperator suspect_operators(DTypesByOperator ran, const OperatorCounts& counts) {
  std::erase_if(ran, [&counts](const auto& entry) {
    const auto by_dtype = counts.find(entry.first);
    return by_dtype == counts.end() ||
           std::ranges::none_of(by_dtype->second, [&entry](const auto& count) {
             return count.second.refused > 0 && entry.second.contains(count.first);
           });
  });
  return ran;
}

void report_lost_operators(Target& target, Triage& triage, const DTypesByOperator& suspects,
                           double seconds) {
  for (const auto& [row, support] : target.dialect().operators) {
    if (!suspects.contains(row->name)) continue;
    std::vector<std::string> lost;
    std::optional<Refusal> first;
    for (const std::string& dtype : suspects.at(row->name)) {
      if (!(support.dtypes & target.dialect().dtypes).contains(*dtype_named(dtype))) continue;
      std::optional<Refusal> refusal = refusal_of(target, *row, dtype);
      if (!refusal) continue;
      lost.push_back(dtype);
      if (!first) first = std::move(refusal);
    }
    if (!first) continue;
    const std::string subject = row->name + " refuses " + absl::StrJoin(lost, ", ");
    triage.process_script(script_of(first->test_case, target.dialect()), subject,
                          subject + ", which ran before: " + first_line(first->error.message),
                          seconds);
  }
}

}  // namespace tensorsift
