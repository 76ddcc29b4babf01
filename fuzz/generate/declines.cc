#include "fuzz/generate/declines.h"

#include <algorithm>
#include <set>

namespace tensorsift {
namespace {

// Shared among the operators of a program that have never run.
constexpr int kBlamePerProgram = 60;
// A decline may be about a dtype or a keyword, so one is not enough, unless they are the rule.
constexpr int kBlameToAvoid = 90;
constexpr int kCommonPercent = 15;
constexpr int kRulePercent = 40;

}  // namespace

Declines::Operators Declines::of(std::span<const Application> uses) {
  Operators operators;
  for (const Application& use : uses) {
    if (const Operator* row = find_operator(use.name)) operators.push_back(of_row(*row));
  }
  return operators;
}

void Declines::note(const Operators& operators, bool was_declined) {
  ++programs_;
  declined_ += was_declined;
  std::set<size_t> untried;
  for (const size_t which : operators) {
    if (!was_declined) records_.at(which).has_run = true;
    if (!records_.at(which).has_run) untried.insert(which);
  }
  // One that is known to be declined explains it.
  const auto is_innocent = [this](size_t which) { return !is_avoided(which); };
  if (!std::ranges::all_of(untried, is_innocent)) std::erase_if(untried, is_innocent);
  for (const size_t which : untried) {
    ++records_[which].programs;
    records_[which].blame += kBlamePerProgram / static_cast<int>(untried.size());
  }
}

bool Declines::is_avoided(size_t which) const {
  const bool are_the_rule = 100 * declined_ > kRulePercent * programs_;
  return !records_.at(which).has_run &&
         records_[which].blame >= (are_the_rule ? kBlamePerProgram / 2 : kBlameToAvoid);
}

bool Declines::is_doubtful(const Operators& operators) const {
  const bool are_common = 100 * declined_ > kCommonPercent * programs_;
  return std::ranges::any_of(operators, [&](size_t which) {
    return !records_.at(which).has_run && (are_common || records_[which].blame > 0);
  });
}

int Declines::count(size_t which) const {
  return records_.at(which).has_run ? 0 : records_[which].programs.load();
}

}  // namespace tensorsift
