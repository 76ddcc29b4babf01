#include "fuzz/generate/steering.h"

#include <algorithm>

namespace tensorsift {
namespace {

// A refusal may be about a value, such as a zero divisor, so one is not enough.
constexpr int kRefusalsToLearn = 3;

// A framework refuses an operator for its dtypes, or for a spelling with a kind of operand.
std::array<std::string, 2> traits_of(const Application& use) {
  std::string by_dtype = use.name;
  std::string by_form = use.name + " " + std::string(name_of(use.form));
  DTypeSet seen;
  for (const OperandClass& operand : use.operands) {
    by_form.append(" ").append(name_of(operand.container));
    if (operand.container != Container::kTensor)
      by_form.append(name_of(category_of(operand.dtype)));
    if (operand.container == Container::kTensor && !seen.contains(operand.dtype)) {
      by_dtype.append(":").append(name_of(operand.dtype));
      seen = seen | DTypeSet{operand.dtype};
    }
  }
  return {by_dtype, by_form};
}

}  // namespace

void Steering::learn(const Evaluation& evaluation, std::optional<int> refused_statement) {
  // Before the first refusal nothing is avoided, so there is no need to count.
  if (!refused_statement && tallies_.empty()) return;
  std::set<std::string> refused;
  for (const Application& use : evaluation.applications) {
    for (std::string& trait : traits_of(use)) {
      if (!refused_statement || use.statement < *refused_statement) {
        tallies_[trait].accepted = true;
      } else if (use.statement == *refused_statement) {
        refused.insert(std::move(trait));
      }
    }
  }
  for (const std::string& trait : refused) ++tallies_[trait].refusals;
}

bool Steering::is_refused(std::span<const Application> uses) const {
  if (tallies_.empty()) return false;
  return std::ranges::any_of(uses, [this](const Application& use) {
    return std::ranges::any_of(traits_of(use), [this](const std::string& trait) {
      const auto tally = tallies_.find(trait);
      return tally != tallies_.end() && !tally->second.accepted &&
             tally->second.refusals >= kRefusalsToLearn;
    });
  });
}

bool Steering::is_declined(std::span<const Application> uses) const {
  return declines != nullptr && std::ranges::any_of(Declines::of(uses), [this](size_t which) {
           return declines->is_avoided(which);
         });
}

bool Steering::completes_known(std::span<const Application> uses, size_t first_new) const {
  if (known_.empty()) return false;
  Pattern before;
  Pattern after;
  for (size_t i = 0; i < uses.size(); ++i) {
    after.insert(uses[i].key());
    if (i + 1 == first_new) before = after;
  }
  return std::ranges::any_of(known_, [&](const Pattern& pattern) {
    return std::ranges::includes(after, pattern) && !std::ranges::includes(before, pattern);
  });
}

}  // namespace tensorsift
