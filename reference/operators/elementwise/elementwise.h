// Turns a formula on numbers into an operator on broadcast arrays.
#pragma once

#include <type_traits>

#include "reference/operators/elementwise/complex.h"
#include "reference/operators/families.h"

namespace tensorsift {

using Z = const Complex&;

// A function of one to four `Number`s, which is called with them in a row.
template <typename Number>
class Formula {
 public:
  Formula() = default;
  template <typename F>
  Formula(F f)
      : call_([f](const Number* x) {
          using N = const Number&;
          if constexpr (std::is_invocable_v<F, N>) {
            return element_of(f(x[0]));
          } else if constexpr (std::is_invocable_v<F, N, N>) {
            return element_of(f(x[0], x[1]));
          } else if constexpr (std::is_invocable_v<F, N, N, N>) {
            return element_of(f(x[0], x[1], x[2]));
          } else {
            return element_of(f(x[0], x[1], x[2], x[3]));
          }
        }) {}

  explicit operator bool() const { return call_ != nullptr; }
  Element operator()(std::span<const Number> numbers) const { return call_(numbers.data()); }

 private:
  static Element element_of(const Interval& x) { return {x}; }
  static Element element_of(const Complex& z) { return z.element(); }

  std::function<Element(const Number*)> call_;
};

// The operator accepts complex dtypes too if it has a complex formula.
Operator elementwise(std::string name, std::vector<Parameter> parameters, DTypeSet accepts,
                     Result result, Formula<Real> real, Formula<Complex> complex = {});

}  // namespace tensorsift
