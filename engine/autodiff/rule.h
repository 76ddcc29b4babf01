// A gradient rule: from the gradient of an operator's first result, that of one of its tensors.
#pragma once

#include <functional>

#include "engine/autodiff/term.h"
#include "engine/ops/operator.h"

namespace tensorsift::engine::autodiff {

// One application of an operator, as its rule sees it. Neither `input` nor `dy` is empty.
struct Step {
  const Operator& forward;
  Arguments arguments;
  size_t wrt;   // The parameter whose gradient is wanted,
  size_t item;  // and which of its tensors, if it is a list.
  Term input;   // That tensor, as it was passed.
  DType result_dtype;
  Term dy;  // In the working dtype: the result's, or float32 in place of 16 bits.

  // An operand, tensor or scalar, rounded as promotion did and then in the working dtype.
  Term operator[](size_t parameter) const;
  Term x() const { return (*this)[wrt]; }
  Term other() const { return (*this)[1 - wrt]; }
  // Results are computed again, so that only arguments have to be saved.
  Tensors results() const;
  Term y() const;
};
using S = const Step&;

// What a formula needs of the float arguments, and whether it holds for complex numbers.
enum class Kind {
  kReal,      // Their values; real numbers only.
  kAnalytic,  // Their values; the same formula is the complex derivative.
  kComplex,   // Their values; it is written for complex numbers.
  kLinear,    // Only their shapes and layouts, so they are saved without a copy.
};

struct Rule {
  std::string_view name;
  // The result may be broadcast from or to the input's shape, and may have another dtype.
  std::function<Term(S)> formula;
  Kind kind = Kind::kReal;
};
using Rules = std::vector<Rule>;

// For tables of rules, which compile faster without `std::function`.
struct Formula {
  std::string_view name;
  Term (*function)(S);
  Kind kind = Kind::kReal;
};
void add_formulas(Rules& rules, std::initializer_list<Formula> formulas);

void add_elementwise_rules(Rules& rules);
void add_reduction_rules(Rules& rules);
void add_movement_rules(Rules& rules);
void add_product_rules(Rules& rules);

// The name under which an operator and its in-place variant share a rule.
std::string_view rule_name(const Operator& op);
const Rule* find_rule(std::string_view name);
// Whether the operator's results never require gradients, by their nature or by definition.
bool stops_gradients(std::string_view name);

// Complex, float, or not known until the program runs.
inline bool may_have_gradient(const Meta& meta) {
  return meta.raw || category(meta.dtype) >= Category::kFloat;
}

}  // namespace tensorsift::engine::autodiff
