#include "triage/identity/condition_finder.h"

#include <algorithm>

#include "triage/identity/graph_breaks.h"
#include "triage/identity/operator_swaps.h"
#include "triage/identity/traits.h"
#include "triage/minimize/cost.h"
#include "triage/minimize/edits.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {
namespace {

// A bug that so many operators show lies below them.
constexpr size_t kManyOperators = 8;
constexpr size_t kManyFamilies = 3;
// Arguments whose type is changed, to see in what other ways a finding fails.
constexpr int kMostRetypedArguments = 8;
// Of each family but an operator's own, before the rest of it is tried.
constexpr size_t kProbes = 3;
// Some operators pass by luck, as they hide a wrong operand.
constexpr double kShareForAll = 0.8;
constexpr double kShareForFamily = 0.5;
constexpr size_t kFewestForFamily = 4;

// Cases with one operator or dtype in the place of another. One that fails speaks for all.
struct Swap {
  std::string name;
  std::vector<Case> cases;
};

struct SwapResults {
  std::vector<std::string> failing;
  std::vector<std::string> passing;
  bool was_cut_short = false;

  size_t size() const { return failing.size() + passing.size(); }
};

size_t count_in_family(std::span<const std::string> names, const std::string& family) {
  return std::ranges::count(names, family,
                            [](const std::string& name) { return find_operator(name)->family; });
}

size_t count_families(std::span<const std::string> names) {
  std::set<std::string> families;
  for (const std::string& name : names) families.insert(find_operator(name)->family);
  return families.size();
}

class ConditionFinder {
 public:
  ConditionFinder(const Experiment& failing, SwapLimits limits, Deadline deadline)
      : failing_(failing),
        variants_(failing),
        limits_(limits),
        deadline_(deadline),
        base_(failing.test_case),
        conditions_(traits_of(failing.test_case, failing.divergence, failing.dialect)) {}

  // Starts from all traits, as minimizing has tried to remove each, and widens them.
  Conditions find() && {
    drop_implied_traits();
    for (const char* trait : {kReassignment, kPreciseScalar}) {
      if (conditions_.contains(trait) && failing_without(trait)) drop(trait);
    }
    for (const GraphBreak kind : {GraphBreak::kTensorData, GraphBreak::kNumpy}) vary_break(kind);
    vary_values();
    for (const OperandType& type : operand_types(base_)) vary_dtype(type);
    vary_mixed_dtypes();
    for (const std::string& text : Conditions(conditions_)) {
      const Condition trait = Condition::parse(text);
      if (trait.property == kOperatorProperty) vary_operator(*find_operator(trait.choices[0]));
    }
    // It keeps a bug below all operators from covering the bugs of single ones.
    if (needs_python(conditions_) || has_a_particular_operator()) drop(kSeveralOperators);
    const DivergenceKind kind = failing_.divergence.kind;
    if (needs_python(conditions_) &&
        (kind == DivergenceKind::kValue || kind == DivergenceKind::kMutation)) {
      find_other_ways([](const Value& x) { return retyped(x, x.array->container, DType::kInt64); });
      find_other_ways([](const Value&) { return Value::real(3); });
    }
    return std::move(conditions_);
  }

 private:
  void drop(const std::string& start) {
    std::erase_if(conditions_, [&](const std::string& text) { return text.starts_with(start); });
  }

  void drop_implied_traits() {
    drop(Condition{kOperatorProperty, {kAnyOf}}.text());
    if (conditions_.contains("size: at least 8")) drop("size: at least 2");
    // Two shapes cannot both be the smallest.
    if (conditions_.contains("later call: new shape")) {
      for (const char* trait : {"size: at least 2", "empty tensor", "0-d tensor"}) drop(trait);
    }
    // Among several operators, a setting mostly keeps their shapes fitting.
    if (base_.statement_count() > 1) drop(kArgumentProperty);
  }

  std::optional<Case> failing_without(const std::string& trait) const {
    auto variant =
        Clock::now() > deadline_ ? std::nullopt : variants_.without(Condition::parse(trait));
    if (!variant) return std::nullopt;
    const CheckResult result = variants_.run(*variant);
    // A gross error that becomes one in the last digits did need its values.
    const bool fails = result.failed() && (failing_.divergence.is_within_tolerance ||
                                           !result.divergence().is_within_tolerance);
    return fails ? variant : std::nullopt;
  }

  bool has_a_particular_operator() const {
    return std::ranges::any_of(conditions_, [](const std::string& text) {
      const Condition condition = Condition::parse(text);
      return condition.property == kOperatorProperty &&
             std::ranges::count(kPlainOperators, condition.choices[0]) == 0;
    });
  }

  void vary_break(GraphBreak kind) {
    const std::string trait = Condition{kGraphBreakProperty, {name_of(kind)}}.text();
    if (!conditions_.contains(trait)) return;
    const GraphBreak other =
        kind == GraphBreak::kNumpy ? GraphBreak::kTensorData : GraphBreak::kNumpy;
    const std::optional<Case> variant = with_breaks_replaced(base_, kind, other, failing_.dialect);
    if (variant && Clock::now() < deadline_ && variants_.is_valid(*variant) &&
        variants_.run(*variant).failed()) {
      // What only the spelling of this break has brought in is not needed.
      const Traits common = traits_of(*variant, failing_.divergence, failing_.dialect);
      std::erase_if(conditions_, [&](const std::string& text) {
        return text != trait && !common.contains(text);
      });
      widen(trait, std::array{name_of(other)});
    } else if (kind == GraphBreak::kNumpy) {
      // The tracer may well follow NumPy, and other traits name what the case uses of it.
      conditions_.erase(trait);
    }
  }

  void vary_values() {
    const std::string any = kParticularValues;
    // Where it can, the rest goes on with values that differ: ones hide many a wrong result.
    if (std::optional<Case> generic = failing_without(any)) {
      base_ = *std::move(generic);
      needs_no_values_ = true;
      return drop(kValueProperty);
    }
    for (const std::string& trait : value_traits_of(base_)) {
      if (trait != any) conditions_.erase(failing_without(trait) ? trait : any);
    }
  }

  void run(std::vector<Swap> swaps, SwapResults& results) const {
    for (Swap& swap : swaps)
      std::erase_if(swap.cases, [this](const Case& other) { return !variants_.is_valid(other); });
    std::erase_if(swaps, [](const Swap& swap) { return swap.cases.empty(); });
    if (const size_t room = limits_.tried - results.size(); swaps.size() > room) {
      swaps.resize(room);
      results.was_cut_short = true;
    }
    std::vector<CheckResult> packed;
    if (failing_.packed_check && Clock::now() < deadline_) {
      std::vector<Case> pack;
      for (const Swap& swap : swaps) pack.insert(pack.end(), swap.cases.begin(), swap.cases.end());
      packed = variants_.run_packed(pack);
    }
    size_t next = 0;
    for (const Swap& swap : swaps) {
      if (packed.empty() &&
          (results.failing.size() >= limits_.failing || Clock::now() > deadline_)) {
        results.was_cut_short = true;
        return;
      }
      bool fails = false;
      bool passes = false;
      for (const Case& variant : swap.cases) {
        if (fails && packed.empty()) break;
        const CheckResult result = packed.empty() ? variants_.run(variant) : packed[next++];
        fails |= result.failed();
        passes |= result.passed();
      }
      if (fails || passes) (fails ? results.failing : results.passing).push_back(swap.name);
    }
  }

  void widen(const std::string& trait, std::span<const std::string> choices) {
    const auto found = std::ranges::find_if(conditions_, [&trait](const std::string& text) {
      return text == trait || text.starts_with(trait + " or ");
    });
    if (found == conditions_.end()) return;
    Condition condition = Condition::parse(conditions_.extract(found).value());
    for (const std::string& choice : choices) {
      if (std::ranges::count(condition.choices, choice) == 0) condition.choices.push_back(choice);
    }
    conditions_.insert(condition.text());
  }

  std::vector<Case> retyped_cases(const std::map<OperandType, OperandType>& replacements) const {
    const Case retyped = with_operand_types(base_, replacements);
    if (needs_no_values_) return {with_generic_values(retyped, kEveryDType), retyped};
    if (std::ranges::none_of(std::array{"value: huge", "value: tiny", kParticularValues},
                             [this](const char* trait) { return conditions_.contains(trait); }))
      return {retyped};
    return {retyped, with_operand_types(base_, replacements, Limits::kFollow)};
  }

  void vary_dtype(OperandType type) {
    const Category own = category_of(type.second);
    std::vector<DType> dtypes = other_dtypes(type, failing_.dialect);
    // Where few are tried, the second is of another category.
    const auto unlike =
        std::ranges::find_if(dtypes, [own](DType d) { return category_of(d) != own; });
    if (unlike != dtypes.end() && unlike > dtypes.begin())
      std::rotate(dtypes.begin() + 1, unlike, unlike + 1);
    const std::set<OperandType> present = operand_types(base_);
    std::vector<Swap> swaps;
    std::map<std::string, Category> categories;
    for (const DType dtype : dtypes) {
      const OperandType other(type.first, dtype);
      if (present.contains(other)) continue;
      swaps.push_back({trait_of(other).choices[0], retyped_cases({{type, other}})});
      categories[swaps.back().name] = category_of(dtype);
    }
    SwapResults results;
    run(std::move(swaps), results);
    // A cast to bool loses the values, and few kernels serve complex numbers as well as real ones.
    const bool is_needed = std::ranges::any_of(results.passing, [&](const std::string& name) {
      return categories[name] == own || categories[name] == Category::kInteger ||
             categories[name] == Category::kFloat;
    });
    const bool has_tried_enough =
        !results.was_cut_short ||
        std::ranges::any_of(results.failing,
                            [&](const std::string& name) { return categories[name] != own; });
    if (!is_needed && has_tried_enough && !results.failing.empty()) {
      conditions_.erase(trait_of(type).text());
    } else {
      widen(trait_of(type).text(), results.failing);
      conditions_.erase(trait_of(type).property);
    }
  }

  // What a promotion does to one pair of dtypes, it may do to a pair that shares neither.
  void vary_mixed_dtypes() {
    if (!conditions_.contains(kMixedDTypes)) return;
    if (!variants_.without({kMixedDTypes}) || failing_without(kMixedDTypes))
      return drop(kMixedDTypes);
    const std::vector<OperandType> types = tensor_types(base_);
    if (types.size() != 2) return;
    std::vector<Swap> swaps;
    std::vector<std::array<std::string, 2>> names;
    for (const DType first : kAllDTypes) {
      for (const DType second : kAllDTypes) {
        if (first == second) continue;
        swaps.push_back({std::to_string(names.size()),
                         retyped_cases({{types[0], {Container::kTensor, first}},
                                        {types[1], {Container::kTensor, second}}})});
        names.push_back({std::string(name_of(first)), std::string(name_of(second))});
      }
    }
    SwapResults results;
    run(std::move(swaps), results);
    for (const std::string& pair : results.failing) {
      for (const int side : {0, 1})
        widen(trait_of(types[side]).text(), std::array{names[std::stoi(pair)][side]});
    }
  }

  // The valid swaps for each family, the nearest in the table first.
  std::map<std::string, std::vector<Swap>> operator_swaps(const Operator& row) const {
    std::vector<const Operator*> others;
    others.reserve(failing_.dialect.operators.size());
    for (const auto& [other, support] : failing_.dialect.operators) others.push_back(other);
    std::erase(others, &row);
    std::ranges::sort(others, {}, [&row](const Operator* other) {
      return std::pair(other->family == row.family ? std::abs(other - &row) : 0, other);
    });
    // An operation that changes nothing is the one whose result may be its operand.
    std::vector<std::optional<int>> scalars = {std::nullopt};
    if (failing_.divergence.kind == DivergenceKind::kAlias) scalars.insert(scalars.end(), {0, 1});
    const OperatorSwaps maker(base_, failing_.dialect);
    std::map<std::string, std::vector<Swap>> by_family;
    for (const Operator* other : others) {
      Swap swap{other->name};
      for (const std::optional<int> scalar : scalars) {
        for (const auto settings :
             {OperatorSwaps::Settings::kKept, OperatorSwaps::Settings::kOther}) {
          std::optional<Case> swapped = maker.with(row.name, *other, settings, scalar);
          if (!swapped || !variants_.is_valid(*swapped)) continue;
          swap.cases.push_back(*std::move(swapped));
          break;
        }
      }
      if (!swap.cases.empty()) by_family[other->family].push_back(std::move(swap));
    }
    return by_family;
  }

  // Whether it needs more than operators and their operands.
  bool needs_surroundings() const {
    return needs_python(conditions_) ||
           std::ranges::any_of(
               std::array{kCallsProperty, kWrite, kRepeatedExpression, kPreciseScalar},
               [this](const char* trait) { return conditions_.contains(trait); });
  }

  // Python that mixes up two values shows as a wrong type wherever their types differ.
  void find_other_ways(const std::function<Value(const Value&)>& retype) {
    for (int position = 0; position < kMostRetypedArguments && Clock::now() < deadline_;
         ++position) {
      Case variant = base_;
      int seen = 0;
      edit_arguments(
          variant, [&](const Value& value) { return seen++ == position ? retype(value) : value; });
      if (seen <= position) return;
      if (!variants_.is_valid(variant)) continue;
      const CheckResult result = failing_.check(variant, evaluate(variant, failing_.dialect));
      if (result.failed() && is_structural(result.divergence().kind))
        conditions_.insert(kAlsoFails + name_of(result.divergence().kind));
    }
  }

  // One that code common to all operators may convert.
  bool needs_an_odd_operand() const {
    return std::ranges::any_of(conditions_, [](const std::string& text) {
      return text.starts_with("NumPy scalar") || text == kMixedDTypes;
    });
  }

  void vary_operator(const Operator& row) {
    std::map<std::string, std::vector<Swap>> by_family = operator_swaps(row);
    // Minimizing has put a plain operator wherever one will do.
    const bool is_plain = std::ranges::count(kPlainOperators, row.name) > 0;
    // Else two unlike operators that fail on one input are more likely to have a bug each.
    const bool may_share_a_cause = is_plain || base_.statement_count() > 1 ||
                                   base_.calls.size() > 1 || needs_python(conditions_) ||
                                   needs_an_odd_operand() ||
                                   failing_.divergence.kind == DivergenceKind::kAlias ||
                                   is_about_an_error(failing_.divergence.kind);
    const auto take = [](std::vector<Swap>& from, size_t count, std::vector<Swap>& to) {
      const auto end = from.begin() + std::min(count, from.size());
      std::move(from.begin(), end, std::back_inserter(to));
      from.erase(from.begin(), end);
    };
    std::vector<Swap> swaps;
    take(by_family[row.family], is_plain ? kProbes : limits_.tried, swaps);
    for (size_t round = 0; round < kProbes && (is_plain || !failing_.packed_check); ++round) {
      for (auto& [family, members] : by_family) take(members, 1, swaps);
    }
    SwapResults results;
    run(std::exchange(swaps, {}), results);
    const auto is_nearly_all = [&results] {
      return results.failing.size() >= kShareForAll * results.size();
    };
    const size_t enough = is_plain ? std::min(kManyOperators, limits_.failing) : kManyOperators;
    const bool has_left_its_family =
        count_in_family(results.failing, row.family) < results.failing.size();
    if (is_nearly_all() && results.failing.size() >= enough && (is_plain || has_left_its_family)) {
      drop(kArgumentProperty);
      conditions_.erase(Condition{kOperatorProperty, {row.name}}.text());
      return;
    }
    for (auto& [family, members] : by_family) {
      if (family == row.family || count_in_family(results.failing, family) > 0)
        take(members, members.size(), swaps);
    }
    run(std::move(swaps), results);
    if (results.failing.size() >= kManyOperators) {
      drop(kArgumentProperty);
      // It is there only to show what has gone wrong around it.
      const bool is_common = is_plain || results.failing.size() > results.passing.size();
      if (is_common && count_families(results.failing) >= kManyFamilies && needs_surroundings()) {
        conditions_.erase(Condition{kOperatorProperty, {row.name}}.text());
        // As an operand or as a setting, and whatever its size or sign.
        if (conditions_.contains(kPreciseScalar)) {
          for (const char* start : {kValueProperty, "Python scalar"}) drop(start);
        }
      }
    } else if (!may_share_a_cause) {
      std::erase_if(results.failing, [&row](const std::string& name) {
        return find_operator(name)->family != row.family;
      });
    }
    widen(Condition{kOperatorProperty, {row.name}}.text(), with_families(row, results));
  }

  // A family stands for its members if most of them fail.
  static std::vector<std::string> with_families(const Operator& row, const SwapResults& results) {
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

  const Experiment& failing_;
  Variants variants_;
  SwapLimits limits_;
  Deadline deadline_;
  Case base_;
  bool needs_no_values_ = false;
  Conditions conditions_;
};

}  // namespace

Conditions find_conditions(const Experiment& failing, SwapLimits limits, Deadline deadline) {
  return ConditionFinder(failing, limits, deadline).find();
}

}  // namespace tensorsift
