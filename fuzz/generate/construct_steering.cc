#include "fuzz/generate/construct_steering.h"

#include <algorithm>

#include "grammar/observations.h"
#include "triage/identity/conditions.h"

namespace tensorsift {
namespace {

// A construct is first taken to be like the others were at first. That counts for so many tries.
constexpr double kWeightOfGuess = 0.5;
constexpr double kLeastChanceAsOperand = 0.05;
constexpr double kFirstVariety = 1 / 3.0;
constexpr double kObservationsToFullVariety = 40'000;

}  // namespace

void ConstructSteering::learn(const Node& statement, bool was_traced) {
  // Any of its constructs may be to blame, and most likely one that has been before.
  const double suspicion = breaks_expected_in(statement);
  for (const std::string& label : labels_in(statement)) {
    const double share = chance_of_break(label) / suspicion;
    const auto count = [&](Tally& tally) {
      (was_traced ? tally.traced : tally.broken) += was_traced ? 1 : share;
    };
    if (!tallies_.contains(label)) count(first_tries_);
    count(tallies_[label]);
  }
}

double ConstructSteering::chance_of_break(const std::string& label) const {
  const auto found = tallies_.find(label);
  const Tally tally = found == tallies_.end() ? Tally{} : found->second;
  const double guess = first_tries_.broken / (first_tries_.broken + first_tries_.traced);
  return (tally.broken + guess * kWeightOfGuess) / (tally.broken + tally.traced + kWeightOfGuess);
}

double ConstructSteering::breaks_expected_in(const Node& statement) const {
  double breaks = 0;
  for (const std::string& label : labels_in(statement)) breaks += chance_of_break(label);
  return breaks;
}

double ConstructSteering::variety() const {
  const double progress = static_cast<double>(observations_) / kObservationsToFullVariety;
  return std::min(1.0, kFirstVariety + (1 - kFirstVariety) * progress * progress);
}

double ConstructSteering::chance_as_operand(const std::string& label) const {
  const double traced = 1 - chance_of_break(label);
  const auto findings = findings_with_.find(label);
  return std::max(traced * traced / (1 + (findings == findings_with_.end() ? 0 : findings->second)),
                  kLeastChanceAsOperand);
}

void ConstructSteering::set_known(const std::set<Pattern>& patterns) {
  known_.clear();
  findings_with_.clear();
  for (const Pattern& pattern : patterns) {
    if (!pattern.begin()->starts_with(kConstructProperty)) continue;
    std::set<std::string>& labels = known_.emplace_back();
    for (const std::string& trait : pattern) {
      for (std::string& label : Condition::parse(trait).choices) labels.insert(std::move(label));
    }
    for (const std::string& label : labels) ++findings_with_[label];
  }
}

bool ConstructSteering::holds_known(const Node& statement) const {
  const std::set<std::string> labels = labels_in(statement);
  return std::ranges::any_of(known_, [&labels](const std::set<std::string>& known) {
    return std::ranges::includes(labels, known);
  });
}

}  // namespace tensorsift
