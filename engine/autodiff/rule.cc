#include "engine/autodiff/rule.h"

#include <algorithm>

#include "engine/core/elements.h"
#include "engine/core/name_map.h"
#include "engine/program/kernel_registry.h"

namespace tensorsift::engine::autodiff {
namespace {

// clang-format off
constexpr std::string_view kStopGradients[] = {
    // Truth values, positions and counts.
    "eq", "ne", "lt", "le", "gt", "ge", "isnan", "isinf", "isfinite", "isposinf", "isneginf",
    "isin", "signbit", "logical_and", "logical_or", "logical_xor", "logical_not", "any",
    "all", "argmax", "argmin", "argsort", "stable_argsort", "nonzero", "count_nonzero",
    // Integers only.
    "bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not", "left_shift", "right_shift",
    "gcd", "lcm",
    // These read no tensor's values.
    "zeros_like", "ones_like", "full_like", "full", "arange", "eye", "randint", "random_seed",
    "uniform", "uniform_random_batch_size_like",
    // By definition.
    "detach", "share_data", "unique", "unique_all", "dpsgd", "sparse_momentum",
    "sparse_momentum_master",
};
// clang-format on

}  // namespace

Term Step::operator[](size_t parameter) const {
  return converted(converted(as_tensor(arguments[parameter]), result_dtype), dy.dtype());
}

Tensors Step::results() const { return run_eagerly(forward, arguments); }

Term Step::y() const { return converted(results()[0], dy.dtype()); }

void add_formulas(Rules& rules, std::initializer_list<Formula> formulas) {
  for (const Formula& formula : formulas) {
    rules.push_back({formula.name, formula.function, formula.kind});
  }
}

std::string_view rule_name(const Operator& op) {
  return std::string_view(op.name).substr(0, op.name.size() - op.name.ends_with('_'));
}

const Rule* find_rule(std::string_view name) {
  static const NameMap<Rule> rules = [] {
    Rules all;
    for (const auto add :
         {add_elementwise_rules, add_reduction_rules, add_movement_rules, add_product_rules}) {
      add(all);
    }
    NameMap<Rule> by_name;
    for (const Rule& rule : all) by_name.emplace(rule.name, rule);
    return by_name;
  }();
  const auto found = rules.find(name);
  return found == rules.end() ? nullptr : &found->second;
}

bool stops_gradients(std::string_view name) { return std::ranges::count(kStopGradients, name) > 0; }

}  // namespace tensorsift::engine::autodiff
