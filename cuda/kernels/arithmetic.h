// The arithmetic that several kernels share.
#pragma once

#include "cuda/kernels/number.h"

namespace tensorsift::cuda {

TENSORSIFT_HOST_DEVICE inline int64_t wrapping_add(int64_t a, int64_t b) {
  return static_cast<uint64_t>(a) + static_cast<uint64_t>(b);
}
TENSORSIFT_HOST_DEVICE inline int64_t wrapping_multiply(int64_t a, int64_t b) {
  return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
}

// Both propagate NaN, and take -0 to be less than +0.
TENSORSIFT_HOST_DEVICE inline double greater_of(double a, double b) {
  return std::isnan(a) || a > b || (a == b && std::signbit(b)) ? a : b;
}
TENSORSIFT_HOST_DEVICE inline double lesser_of(double a, double b) { return -greater_of(-a, -b); }
TENSORSIFT_HOST_DEVICE inline int64_t greater_of(int64_t a, int64_t b) { return a > b ? a : b; }
TENSORSIFT_HOST_DEVICE inline int64_t lesser_of(int64_t a, int64_t b) { return a < b ? a : b; }

TENSORSIFT_OUTLINED inline double log_add_exp(double a, double b) {
  if (a == b && std::isinf(a)) return a;
  return greater_of(a, b) + std::log1p(std::exp(-std::fabs(a - b)));
}

TENSORSIFT_HOST_DEVICE inline Number zero_of(DType dtype) {
  return is_integral(dtype) ? number(int64_t{0}) : number(0.0);
}

// Of two integers, or of two that are not.
TENSORSIFT_HOST_DEVICE inline Number plus(const Number& a, const Number& b) {
  return a.is_integer ? number(wrapping_add(a.integer, b.integer))
                      : number(a.real + b.real, a.imag + b.imag);
}

// As a complex product, that of a real infinity would be NaN.
TENSORSIFT_HOST_DEVICE inline Number times(const Number& a, const Number& b, bool are_complex) {
  if (a.is_integer) return number(wrapping_multiply(a.integer, b.integer));
  if (!are_complex) return number(a.real * b.real);
  return number(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real);
}

// The associative operations of reductions and scans. Floats accumulate in double.
enum class Fold : uint8_t { kSum, kProduct, kGreatest, kLeast, kLogSumExp };

TENSORSIFT_OUTLINED inline Number combine(Fold fold, Number a, Number b, DType dtype) {
  switch (fold) {
    case Fold::kSum:
      return plus(a, b);
    case Fold::kProduct:
      return times(a, b, is_complex(dtype));
    case Fold::kGreatest:
      return a.is_integer ? number(greater_of(a.integer, b.integer))
                          : number(greater_of(a.real, b.real));
    case Fold::kLeast:
      return a.is_integer ? number(lesser_of(a.integer, b.integer))
                          : number(lesser_of(a.real, b.real));
    default:
      return number(log_add_exp(a.real, b.real));
  }
}

}  // namespace tensorsift::cuda
