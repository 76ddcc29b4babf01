#include "triage/identity/condition_finder.h"

#include <algorithm>

#include "reference/language/case_json.h"
#include "triage/identity/calls.h"
#include "triage/identity/constructs.h"
#include "triage/identity/graph_breaks.h"
#include "triage/identity/operator_conditions.h"
#include "triage/identity/trait_removal.h"
#include "triage/identity/traits.h"
#include "triage/minimize/cost.h"
#include "triage/minimize/edits.h"
#include "triage/minimize/minimizer.h"
#include "triage/minimize/unusual_values.h"

namespace tensorsift {
namespace {

// Arguments whose type is changed, to see in what other ways a finding fails.
constexpr int kMostRetypedArguments = 8;
// Some orders of values hide a wrong permutation.
constexpr size_t kOrdersOfValues = 3;

class ConditionFinder : Widening {
 public:
  explicit ConditionFinder(Widening start) : Widening(std::move(start)), variants_(failing) {}

  // Starts from all traits, as minimizing has tried to remove each, and widens them.
  Conditions find() && {
    drop_implied_traits();
    for (const char* trait : {kReassignment, kNestedCall, kPreciseScalar}) {
      if (conditions.contains(trait) && failing_without(trait)) drop(trait);
    }
    for (const GraphBreak kind : {GraphBreak::kTensorData, GraphBreak::kNumpy}) vary_break(kind);
    vary_values();
    for (const OperandType& type : operand_types(base)) vary_dtype(type);
    vary_mixed_dtypes();
    for (const std::string& text : Conditions(conditions)) {
      const Condition trait = Condition::parse(text);
      if (trait.property == kOperatorProperty)
        vary_operator(*this, *find_operator(trait.choices[0]));
    }
    // It keeps a bug below all operators from covering the bugs of single ones.
    if (needs_python(conditions) || has_a_particular_operator()) drop(kSeveralOperators);
    const DivergenceKind kind = failing.divergence.kind;
    if (needs_python(conditions) &&
        (kind == DivergenceKind::kValue || kind == DivergenceKind::kMutation)) {
      find_other_ways([](const Value& x) { return retyped(x, x.array->container, DType::kInt64); });
      find_other_ways([](const Value&) { return Value::real(3); });
    }
    if (needs_python(conditions) && kind == DivergenceKind::kRaises) find_silent_ways();
    return std::move(conditions);
  }

 private:
  void drop_implied_traits() {
    drop(Condition{kOperatorProperty, {kAnyOf}}.text());
    if (conditions.contains("size: at least 8")) drop("size: at least 2");
    // Two shapes cannot both be the smallest.
    if (conditions.contains("later call: new shape")) {
      for (const char* trait : {"size: at least 2", "empty tensor", "0-d tensor"}) drop(trait);
    }
    // Among several operators, a setting mostly keeps their shapes fitting.
    if (base.statement_count() > 1) drop(kArgumentProperty);
  }

  bool still_fails(const Case& variant) const {
    if (Clock::now() > deadline) return false;
    const CheckResult result = variants_.run(variant);
    return result.failed() && !has_shrunk_to_rounding(failing.divergence, result.divergence());
  }

  std::optional<Case> failing_without(const std::string& trait) const {
    const std::optional<Case> variant = variants_.without(Condition::parse(trait));
    return variant && still_fails(*variant) ? variant : std::nullopt;
  }

  std::optional<Case> failing_generic_case() const {
    for (size_t order = 0; order < kOrdersOfValues; ++order) {
      const std::vector<Case> cases = generic_cases(base, order);
      const auto valid = std::ranges::find_if(
          cases, [this](const Case& other) { return variants_.is_valid(other); });
      if (valid == cases.end() || (valid != cases.begin() && serialize(*valid) == serialize(base)))
        continue;
      if (still_fails(*valid)) return *valid;
    }
    return std::nullopt;
  }

  bool has_a_particular_operator() const {
    return std::ranges::any_of(conditions, [](const std::string& text) {
      const Condition condition = Condition::parse(text);
      return condition.property == kOperatorProperty &&
             std::ranges::count(kPlainOperators, condition.choices[0]) == 0;
    });
  }

  void vary_break(GraphBreak kind) {
    const std::string trait = Condition{kGraphBreakProperty, {name_of(kind)}}.text();
    if (!conditions.contains(trait)) return;
    const GraphBreak other =
        kind == GraphBreak::kNumpy ? GraphBreak::kTensorData : GraphBreak::kNumpy;
    const std::optional<Case> variant = with_breaks_replaced(base, kind, other, failing.dialect);
    if (variant && Clock::now() < deadline && variants_.run_if_valid(*variant).failed()) {
      // What only the spelling of this break has brought in is not needed.
      const Traits common = traits_of(*variant, failing.divergence, failing.dialect);
      std::erase_if(conditions, [&](const std::string& text) {
        return text != trait && !common.contains(text);
      });
      widen(trait, std::array{name_of(other)});
    } else if (kind == GraphBreak::kNumpy) {
      // The tracer may well follow NumPy, and other traits name what the case uses of it.
      conditions.erase(trait);
    }
  }

  void vary_values() {
    const std::string any = kParticularValues;
    // Where it can, the rest goes on with values that differ: ones hide many a wrong result.
    if (std::optional<Case> generic = failing_generic_case()) {
      base = *std::move(generic);
      needs_no_values_ = true;
      return drop(kValueProperty);
    }
    for (const std::string& trait : value_traits_of(base)) {
      if (trait != any) conditions.erase(failing_without(trait) ? trait : any);
    }
  }

  std::vector<Case> retyped_cases(const std::map<OperandType, OperandType>& replacements) const {
    const Case retyped = with_operand_types(base, replacements);
    std::vector<Case> cases = {retyped};
    if (needs_no_values_) {
      cases.insert(cases.begin(), with_generic_values(retyped, kEveryDType));
    } else if (std::ranges::any_of(
                   std::array{"value: huge", "value: tiny", kParticularValues},
                   [this](const char* trait) { return conditions.contains(trait); })) {
      cases.push_back(with_operand_types(base, replacements, Limits::kFollow));
    }
    std::erase_if(cases, [this](const Case& other) { return !variants_.is_valid(other); });
    return cases;
  }

  void vary_dtype(OperandType type) {
    const Category own = category_of(type.second);
    std::vector<DType> dtypes = other_dtypes(type, failing.dialect);
    // Where few are tried, the second is of another category.
    const auto unlike =
        std::ranges::find_if(dtypes, [own](DType d) { return category_of(d) != own; });
    if (unlike != dtypes.end() && unlike > dtypes.begin())
      std::rotate(dtypes.begin() + 1, unlike, unlike + 1);
    const std::set<OperandType> present = operand_types(base);
    std::vector<Swap> swaps;
    std::map<std::string, Category> categories;
    for (const DType dtype : dtypes) {
      const OperandType other(type.first, dtype);
      if (present.contains(other)) continue;
      swaps.push_back({trait_of(other).choices[0], retyped_cases({{type, other}})});
      categories[swaps.back().name] = category_of(dtype);
    }
    SwapResults results;
    run(std::move(swaps), variants_, results);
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
      conditions.erase(trait_of(type).text());
    } else {
      widen(trait_of(type).text(), results.failing);
      conditions.erase(trait_of(type).property);
    }
  }

  // What a promotion does to one pair of dtypes, it may do to a pair that shares neither.
  void vary_mixed_dtypes() {
    if (!conditions.contains(kMixedDTypes)) return;
    if (!variants_.without({kMixedDTypes}) || failing_without(kMixedDTypes))
      return drop(kMixedDTypes);
    const std::vector<OperandType> types = tensor_types(base);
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
    run(std::move(swaps), variants_, results);
    for (const std::string& pair : results.failing) {
      for (const int side : {0, 1})
        widen(trait_of(types[side]).text(), std::array{names[std::stoi(pair)][side]});
    }
  }

  // Python that mixes up two values shows as a wrong type wherever their types differ.
  void find_other_ways(const std::function<Value(const Value&)>& retype) {
    for (int position = 0; position < kMostRetypedArguments && Clock::now() < deadline;
         ++position) {
      Case variant = base;
      if (!edit_argument(variant, position, retype)) return;
      const CheckResult result = any_way_.run_if_valid(variant);
      if (!result.failed() || !is_structural(result.divergence().kind)) continue;
      conditions.insert(kAlsoFails + name_of(result.divergence().kind));
      // A stale scalar may also be one of another type.
      if (traits_of(variant, result.divergence(), failing.dialect).contains("later call: new type"))
        widen("later call: new scalar", std::array{std::string("new type")});
    }
  }

  // What a graph refuses with an error, Python that only asks about it may get wrong in silence.
  void find_silent_ways() {
    for (const std::string& parameter : base.parameters) {
      for (const char* attribute : {"shape", "dtype"}) {
        const Node question{Node::Kind::kAttribute, attribute, {Node::variable(parameter)}};
        Case variant = base;
        variant.body = {Node::of(Node::Kind::kReturn, {question})};
        if (Clock::now() > deadline || !variants_.is_valid(variant) ||
            !meets(traits_of(variant, failing.divergence, failing.dialect), conditions))
          continue;
        const CheckResult result = any_way_.run(variant);
        if (result.failed() && result.divergence().kind == DivergenceKind::kValue)
          conditions.insert(kAlsoFails + name_of(DivergenceKind::kValue));
      }
    }
  }

  Variants variants_;
  Variants any_way_{failing, Variants::Failures::kAnyButLosses};
  bool needs_no_values_ = false;
};

}  // namespace

Conditions find_conditions(const Experiment& failing, SwapLimits limits, Deadline deadline) {
  if (failing.test_case.is_catalogued) return find_call_conditions(failing, deadline);
  if (failing.test_case.is_python()) return find_construct_conditions(failing, deadline);
  return ConditionFinder({failing, limits, deadline, failing.test_case,
                          traits_of(failing.test_case, failing.divergence, failing.dialect)})
      .find();
}

}  // namespace tensorsift
