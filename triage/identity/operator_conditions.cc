#include "triage/identity/operator_conditions.h"

#include <algorithm>

#include "triage/identity/operator_swaps.h"
#include "triage/identity/traits.h"
#include "triage/minimize/cost.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {
namespace {

using SwapsByFamily = std::map<std::string, std::vector<Swap>>;

// A bug that so many operators show lies below them.
constexpr size_t kManyOperators = 8;
constexpr size_t kManyFamilies = 3;
constexpr size_t kFewWitnesses = 3;
// Of each family but an operator's own, before the rest of it is tried.
constexpr size_t kProbes = 3;
// Some operators pass by luck, as they hide a wrong operand.
constexpr double kShareForAll = 0.8;
constexpr double kShareForFamily = 0.5;
constexpr size_t kFewestForFamily = 4;

size_t count_in_family(std::span<const std::string> names, const std::string& family) {
  return std::ranges::count(names, family,
                            [](const std::string& name) { return find_operator(name)->family; });
}

size_t count_families(std::span<const std::string> names) {
  std::set<std::string> families;
  for (const std::string& name : names) families.insert(find_operator(name)->family);
  return families.size();
}

// Whether it needs more than operators and their operands.
bool needs_surroundings(const Conditions& conditions) {
  return needs_python(conditions) ||
         std::ranges::any_of(
             std::array{kCallsProperty, kWrite, kRepeatedExpression, kPreciseScalar},
             [&conditions](const char* trait) { return conditions.contains(trait); });
}

// One that code common to all operators may convert.
bool needs_an_odd_operand(const Conditions& conditions) {
  return std::ranges::any_of(conditions, [](const std::string& text) {
    return text.starts_with("NumPy scalar") || text == kMixedDTypes;
  });
}

// Such an operand in a wrong dtype makes one operator raise, and another compare wrongly.
bool is_a_wrong_conversion(const Widening& widening) {
  return widening.failing.divergence.kind == DivergenceKind::kDType &&
         needs_an_odd_operand(widening.conditions);
}

// The nearest in the table come first in each family.
SwapsByFamily operator_swaps(const Widening& widening, const Variants& variants,
                             const Operator& row) {
  const Dialect& dialect = widening.failing.dialect;
  std::vector<const Operator*> others;
  others.reserve(dialect.operators.size());
  for (const auto& [other, support] : dialect.operators) others.push_back(other);
  std::erase(others, &row);
  std::ranges::sort(others, {}, [&row](const Operator* other) {
    return std::pair(other->family == row.family ? std::abs(other - &row) : 0, other);
  });
  // An operation that changes nothing is the one whose result may be its operand.
  std::vector<std::optional<int>> scalars = {std::nullopt};
  if (widening.failing.divergence.kind == DivergenceKind::kAlias)
    scalars.insert(scalars.end(), {0, 1});
  const OperatorSwaps maker(widening.base, dialect);
  SwapsByFamily by_family;
  for (const Operator* other : others) {
    Swap swap{other->name};
    for (const std::optional<int> scalar : scalars) {
      for (const auto settings :
           {OperatorSwaps::Settings::kKept, OperatorSwaps::Settings::kOther}) {
        std::optional<Case> swapped = maker.with(row.name, *other, settings, scalar);
        if (!swapped || !variants.is_valid(*swapped)) continue;
        swap.cases.push_back(*std::move(swapped));
        break;
      }
    }
    if (swap.cases.empty()) continue;
    if (other->result == Result::kBool && is_a_wrong_conversion(widening)) {
      for (const int sign : {1, -1}) {
        if (Case close = with_close_values(swap.cases[0], sign); variants.is_valid(close))
          swap.cases.push_back(std::move(close));
      }
    }
    by_family[other->family].push_back(std::move(swap));
  }
  return by_family;
}

void move_swaps(std::vector<Swap>& from, size_t count, std::vector<Swap>& to) {
  const auto end = from.begin() + std::min(count, from.size());
  std::move(from.begin(), end, std::back_inserter(to));
  from.erase(from.begin(), end);
}

// Else two unlike operators that fail on one input are more likely to have a bug each.
bool may_share_a_cause(const Widening& widening) {
  const DivergenceKind kind = widening.failing.divergence.kind;
  return widening.base.statement_count() > 1 || widening.base.calls.size() > 1 ||
         needs_python(widening.conditions) || needs_an_odd_operand(widening.conditions) ||
         kind == DivergenceKind::kAlias || is_about_an_error(kind);
}

// Whether the operator is there only to show what has gone wrong around it.
bool is_a_witness(const Conditions& conditions, const SwapResults& results, bool is_plain) {
  const size_t families = count_families(results.failing);
  // Few operators show the sign of a zero, say, that a tracer has lost.
  if (needs_python(conditions) && std::ranges::any_of(conditions, needs_an_extreme_value))
    return families > 1 && results.failing.size() >= kFewWitnesses;
  return results.failing.size() >= kManyOperators && families >= kManyFamilies &&
         needs_surroundings(conditions) &&
         (is_plain || results.failing.size() > results.passing.size());
}

// A family stands for its members if most of them fail.
std::vector<std::string> with_families(const Operator& row, const SwapResults& results) {
  std::vector<std::string> choices;
  for (const std::string& name : results.failing) {
    const std::string& family = find_operator(name)->family;
    const size_t failing = count_in_family(results.failing, family) + (family == row.family);
    const size_t tried = failing + count_in_family(results.passing, family);
    const bool is_most = failing >= kFewestForFamily && failing > kShareForFamily * tried;
    choices.push_back(is_most ? kAnyOf + family : name);
  }
  return choices;
}

}  // namespace

void vary_operator(Widening& widening, const Operator& row) {
  const Variants variants(widening.failing, is_a_wrong_conversion(widening)
                                                ? Variants::Failures::kAnyButLosses
                                                : Variants::Failures::kTheSame);
  const std::string trait = Condition{kOperatorProperty, {row.name}}.text();
  SwapsByFamily by_family = operator_swaps(widening, variants, row);
  // Minimizing has put a plain operator wherever one will do.
  const bool is_plain = std::ranges::count(kPlainOperators, row.name) > 0;
  std::vector<Swap> swaps;
  move_swaps(by_family[row.family], is_plain ? kProbes : widening.limits.tried, swaps);
  for (size_t round = 0; round < kProbes && (is_plain || !widening.failing.packed_check); ++round) {
    for (auto& [family, members] : by_family) move_swaps(members, 1, swaps);
  }
  SwapResults results;
  widening.run(std::exchange(swaps, {}), variants, results);
  const size_t enough =
      is_plain ? std::min(kManyOperators, widening.limits.failing) : kManyOperators;
  const bool has_left_its_family =
      count_in_family(results.failing, row.family) < results.failing.size();
  if (results.failing.size() >= kShareForAll * results.size() && results.failing.size() >= enough &&
      (is_plain || has_left_its_family)) {
    widening.drop(kArgumentProperty);
    widening.conditions.erase(trait);
    return;
  }
  for (auto& [family, members] : by_family) {
    if (family == row.family || count_in_family(results.failing, family) > 0 ||
        is_a_wrong_conversion(widening))
      move_swaps(members, members.size(), swaps);
  }
  widening.run(std::move(swaps), variants, results);
  if (results.failing.size() >= kManyOperators) {
    widening.drop(kArgumentProperty);
  } else if (!is_plain && !may_share_a_cause(widening)) {
    std::erase_if(results.failing, [&row](const std::string& name) {
      return find_operator(name)->family != row.family;
    });
  }
  if (!is_a_witness(widening.conditions, results, is_plain))
    return widening.widen(trait, with_families(row, results));
  widening.conditions.erase(trait);
  // As an operand or as a setting, and whatever its size or sign.
  if (widening.conditions.contains(kPreciseScalar)) {
    for (const char* start : {kValueProperty, "Python scalar"}) widening.drop(start);
  }
}

}  // namespace tensorsift
