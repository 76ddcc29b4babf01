// Scalar arithmetic on the compute types, free of undefined behaviour.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "engine/core/elements.h"

namespace tensorsift::engine {

// Integer arithmetic is done unsigned, where it wraps.
template <typename T>
using Wrapping = std::conditional_t<Integer<T>, uint64_t, T>;

// libm is a few ULP off for some functions; evaluating one type wider hides that.
inline double wider(float x) { return x; }
inline long double wider(double x) { return x; }
inline std::complex<double> wider(std::complex<float> x) { return x; }
inline std::complex<long double> wider(std::complex<double> x) { return x; }

template <Real T>
bool is_nan(T x) {
  return std::isnan(x);
}

template <typename T>
T negate(T x) {
  return static_cast<T>(-static_cast<Wrapping<T>>(x));
}

template <typename T>
T plus(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
}

template <typename T>
T minus(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
}

template <typename T>
T times(T a, T b) {
  if constexpr (Complex<T>) {
    // The textbook product, as frameworks use: C's would turn some NaNs back into infinities.
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  }
}

template <Inexact T>
T divide(T a, T b) {
  if constexpr (Complex<T>) {
    return static_cast<T>(wider(a) / wider(b));
  } else {
    return a / b;
  }
}

// Both propagate NaN, and take -0 to be less than +0.
template <Real T>
T maximum(T a, T b) {
  return is_nan(a) || a > b || (a == b && std::signbit(b)) ? a : b;
}

template <Real T>
T minimum(T a, T b) {
  return is_nan(a) || a < b || (a == b && std::signbit(a)) ? a : b;
}

// log(exp(a) + exp(b)), without overflow.
template <Float T>
T log_add_exp(T a, T b) {
  if (a == b && std::isinf(a)) return a;
  return maximum(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// The order of `sort` and `unique`: NaN is greatest.
template <Real T>
bool sorts_before(T a, T b) {
  return a < b || (is_nan(b) && !is_nan(a));
}

}  // namespace tensorsift::engine
