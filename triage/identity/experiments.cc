#include "triage/identity/experiments.h"

#include <algorithm>

#include "reference/language/case_json.h"
#include "triage/identity/traits.h"
#include "triage/minimize/minimizer.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {
namespace {

// The variants of one case that the reference takes, and what the stage does with them.
class Variants {
 public:
  explicit Variants(const Experiment& failing)
      : failing_(failing),
        must_raise_(evaluate(failing.test_case, failing.dialect).used.has(Feature::kErrors)) {}

  // It is a case, and must raise only if the original must.
  bool is_valid(const Case& variant) const {
    const std::optional<Evaluation> expected = try_evaluate(variant, failing_.dialect);
    return expected && (must_raise_ || !expected->used.has(Feature::kErrors));
  }

  // A failure of another kind shows neither that this one is there nor that it is gone.
  CheckResult run(const Case& variant) const {
    CheckResult result = failing_.check(variant, evaluate(variant, failing_.dialect));
    if (result.failed() && !is_same_failure(result.divergence(), failing_.divergence))
      return CheckResult::unknown("it fails in another way");
    return result;
  }

  // The first valid case without the condition.
  std::optional<Case> without(const Condition& condition) const {
    for (Case& variant :
         without_condition(failing_.test_case, failing_.divergence, condition, failing_.dialect)) {
      if (is_valid(variant)) return std::move(variant);
    }
    return std::nullopt;
  }

 private:
  const Experiment& failing_;
  bool must_raise_;
};

class ConditionFinder {
 public:
  ConditionFinder(const Experiment& failing, size_t most_swaps, Deadline deadline)
      : failing_(failing),
        variants_(failing),
        most_swaps_(most_swaps),
        deadline_(deadline),
        conditions_(traits_of(failing.test_case, failing.divergence, failing.dialect)) {}

  // Starts from all traits, as minimizing has tried to remove each, and widens them.
  Conditions find() && {
    vary_values();
    for (const OperandType& type : operand_types(failing_.test_case)) vary_dtype(type);
    std::erase_if(conditions_,
                  [](const std::string& text) { return text.starts_with(kFamilyProperty); });
    for (const std::string& text : Conditions(conditions_)) {
      const Condition trait = Condition::parse(text);
      if (trait.property == kOperatorProperty) vary_operator(*find_operator(trait.choices[0]));
    }
    return std::move(conditions_);
  }

 private:
  struct Swaps {
    std::vector<std::string> failing;
    size_t passing = 0;
    bool was_cut_short = false;

    size_t size() const { return failing.size() + passing; }
  };

  void try_swap(const std::string& name, const std::optional<Case>& variant, Swaps& swaps) const {
    if (!variant || swaps.was_cut_short || !variants_.is_valid(*variant)) return;
    swaps.was_cut_short = swaps.size() >= most_swaps_ || Clock::now() > deadline_;
    if (swaps.was_cut_short) return;
    const CheckResult result = variants_.run(*variant);
    if (result.failed()) swaps.failing.push_back(name);
    swaps.passing += result.passed();
  }

  void widen(Condition trait, const Swaps& swaps) {
    conditions_.erase(trait.text());
    trait.choices.insert(trait.choices.end(), swaps.failing.begin(), swaps.failing.end());
    conditions_.insert(trait.text());
  }

  bool fails_without(const std::string& trait) const {
    auto variant =
        Clock::now() > deadline_ ? std::nullopt : variants_.without(Condition::parse(trait));
    if (!variant) return false;
    const CheckResult result = variants_.run(*variant);
    // A gross error that becomes one in the last digits did need its values.
    return result.failed() &&
           (failing_.divergence.is_within_tolerance || !result.divergence().is_within_tolerance);
  }

  void vary_values() {
    const std::string any = kParticularValues;
    const bool needs_none = conditions_.contains(any) && fails_without(any);
    for (const std::string& trait : value_traits_of(failing_.test_case)) {
      if (needs_none || (trait != any && fails_without(trait))) {
        conditions_.erase(trait);
      } else if (trait != any) {
        conditions_.erase(any);
      }
    }
  }

  void vary_dtype(OperandType type) {
    Swaps swaps;
    bool is_needed = false;
    for (const DType dtype : other_dtypes(type, failing_.dialect)) {
      const OperandType other(type.first, dtype);
      const size_t passing = swaps.passing;
      try_swap(trait_of(other).choices[0], with_operand_type(failing_.test_case, type, other),
               swaps);
      // A cast to bool loses the values, and few kernels serve complex numbers as well as real
      // ones.
      const Category category = category_of(dtype);
      is_needed |= swaps.passing > passing &&
                   (category == category_of(type.second) || category == Category::kInteger ||
                    category == Category::kFloat);
    }
    if (!is_needed && !swaps.was_cut_short && !swaps.failing.empty()) {
      conditions_.erase(trait_of(type).text());
    } else {
      widen(trait_of(type), swaps);
      conditions_.erase(trait_of(type).property);
    }
  }

  // Minimizing has put a plain operator wherever one will do, so only for those may any do.
  void vary_operator(const Operator& row) {
    const bool is_plain = std::ranges::count(kPlainOperators, row.name) > 0;
    Swaps swaps;
    for (const auto& [other, support] : failing_.dialect.operators) {
      if (other != &row && (is_plain || other->family == row.family))
        try_swap(other->name, with_other_operator(failing_.test_case, row.name, *other), swaps);
    }
    const Condition trait{kOperatorProperty, {row.name}};
    const size_t enough = swaps.was_cut_short
                              ? kManyOperators
                              : std::clamp(swaps.passing + 1, kFewOperators, kManyOperators);
    if (swaps.failing.size() < enough) return widen(trait, swaps);
    conditions_.erase(trait.text());
    if (!is_plain) conditions_.insert(Condition{kFamilyProperty, {row.family}}.text());
  }

  // A bug that so many others show too does not lie in one operator.
  static constexpr size_t kFewOperators = 3;  // If they are most of those tried.
  static constexpr size_t kManyOperators = 8;

  const Experiment& failing_;
  Variants variants_;
  size_t most_swaps_;
  Deadline deadline_;
  Conditions conditions_;
};

}  // namespace

Conditions find_conditions(const Experiment& failing, size_t most_swaps, Deadline deadline) {
  return ConditionFinder(failing, most_swaps, deadline).find();
}

Removal take_out(const Conditions& conditions, const Experiment& failing, bool is_minimized) {
  const Variants variants(failing);
  std::vector<Case> cases;
  // Values come last in the set and first here, as they need no new compilation.
  for (auto text = conditions.rbegin(); text != conditions.rend(); ++text) {
    if (is_about_the_failure(*text)) continue;
    auto variant = variants.without(Condition::parse(*text));
    if (!variant && !is_minimized) return {};
    if (variant) cases.push_back(*std::move(variant));
  }
  if (cases.empty() && !is_minimized) return {};
  // Generic values also cure a bug that needs an extreme one, which is another bug.
  if (conditions.contains(kParticularValues)) {
    const Case ordinary = without_extreme_values(failing.test_case);
    const bool has_changed = serialize(ordinary) != serialize(failing.test_case);
    if (has_changed && !(variants.is_valid(ordinary) && variants.run(ordinary).failed())) return {};
  }
  std::set<std::string> tried;
  for (Case& variant : cases) {
    if (!tried.insert(serialize(variant)).second) continue;
    const CheckResult result = variants.run(variant);
    if (result.failed())
      return {Removal::Result::kStillFails, std::move(variant), result.divergence()};
    if (result.is_unknown()) return {};
  }
  return {Removal::Result::kCured};
}

}  // namespace tensorsift
