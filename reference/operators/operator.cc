#include "reference/operators/operator.h"

#include <absl/container/flat_hash_map.h>

#include "reference/operators/families.h"

namespace tensorsift {

const std::vector<Operator>& all_operators() {
  static const std::vector<Operator> table = [] {
    std::vector<Operator> rows;
    const auto add = [&rows](const char* family, Rows members) {
      for (Operator& row : members) {
        row.family = family;
        rows.push_back(std::move(row));
      }
    };
    add("arithmetic", arithmetic_operators());
    add("division", division_operators());
    add("bitwise", bitwise_operators());
    add("comparison", comparison_operators());
    add("unary", unary_operators());
    add("activation", activation_operators());
    add("reduction", reduction_operators());
    add("scan", scan_operators());
    add("sorting", sorting_operators());
    add("view", view_operators());
    add("layout", layout_operators());
    add("indexing", indexing_operators());
    add("creation", creation_operators());
    add("linear algebra", linear_algebra_operators());
    add("neural network", neural_network_operators());
    add("norm", norm_operators());
    add("sparse", sparse_operators());
    add("random", random_operators());
    add("optimizer", optimizer_operators());
    return rows;
  }();
  return table;
}

const Operator* find_operator(std::string_view name) {
  static const auto by_name = [] {
    absl::flat_hash_map<std::string_view, const Operator*> index;
    for (const Operator& row : all_operators()) index[row.name] = &row;
    return index;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace tensorsift
