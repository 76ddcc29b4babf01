// Vectorized reductions of one buffer, compiled once for all the kernels that use them.
#pragma once

#include <span>

#include "engine/ops/arithmetic.h"

namespace tensorsift::engine {

// Starts from +0, so that a sum of negative zeros is +0. Integers wrap.
template <typename T>
T sum_of(std::span<T> row);

// As `maximum` and `minimum` do, over at least one element.
template <Real T>
T greatest_of(std::span<T> row);
template <Real T>
T least_of(std::span<T> row);

// The sum of `term` over the elements, all of it one type wider.
template <Float T, typename Term>
auto wide_sum(std::span<T> row, const Term& term) {
  auto total = wider(T{});
  for (const T value : row) total += term(wider(value));
  return total;
}

template <Float T>
auto wide_mean(std::span<T> row) {
  return wide_sum(row, [](auto x) { return x; }) / row.size();
}

template <Float T, Float Wide>
Wide squared_distance(std::span<T> row, Wide centre) {
  return wide_sum(row, [centre](Wide x) { return (x - centre) * (x - centre); });
}

// Shifting by the greatest element keeps every term at or below 1.
template <Float T>
auto shifted_exp_sum(std::span<T> row, T greatest) {
  return wide_sum(row, [greatest](auto x) { return std::exp(x - greatest); });
}

}  // namespace tensorsift::engine
