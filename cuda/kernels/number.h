// One element of any dtype. Kernels look at dtypes as they run, so each is compiled only once.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "engine/core/dtype.h"
#include "engine/core/host_device.h"
#include "engine/core/narrow_float.h"

// For a large function with many callers: inlining it would multiply nvcc's time.
#ifdef __CUDA_ARCH__
#define TENSORSIFT_OUTLINED TENSORSIFT_HOST_DEVICE __attribute__((noinline))
#else
#define TENSORSIFT_OUTLINED TENSORSIFT_HOST_DEVICE
#endif

namespace tensorsift::cuda {

using engine::DType;

struct Number {
  union {
    int64_t integer;  // Also a truth value.
    double real;
  };
  double imag;
  bool is_integer;
};

TENSORSIFT_HOST_DEVICE inline Number number(int64_t integer) {
  Number result{};
  result.integer = integer;
  result.is_integer = true;
  return result;
}

TENSORSIFT_HOST_DEVICE inline Number number(double real, double imag = 0) {
  Number result{};
  result.real = real;
  result.imag = imag;
  return result;
}

TENSORSIFT_HOST_DEVICE inline bool is_integral(DType dtype) { return dtype < DType::kFloat16; }
TENSORSIFT_HOST_DEVICE inline bool is_complex(DType dtype) { return dtype >= DType::kComplex64; }

TENSORSIFT_HOST_DEVICE inline bool is_nonzero(const Number& x) {
  return x.is_integer ? x.integer != 0 : x.real != 0 || x.imag != 0;
}

TENSORSIFT_HOST_DEVICE inline bool is_nan(const Number& x) {
  return !x.is_integer && (std::isnan(x.real) || std::isnan(x.imag));
}

// NaN gives zero, and the rest saturate.
TENSORSIFT_HOST_DEVICE inline int64_t to_integer(const Number& x) {
  if (x.is_integer) return x.integer;
  if (std::isnan(x.real)) return 0;
  return x.real >= 0x1p63    ? INT64_MAX
         : x.real <= -0x1p63 ? INT64_MIN
                             : static_cast<int64_t>(x.real);
}

// An integer goes straight to `T`, as a stop in double would round it twice.
template <typename T>
TENSORSIFT_HOST_DEVICE T real_part_as(const Number& x) {
  return x.is_integer ? static_cast<T>(x.integer) : static_cast<T>(x.real);
}

// What a tensor of `dtype` would hold of it: integers wrap, and floats round once.
TENSORSIFT_OUTLINED inline Number convert(Number x, DType dtype) {
  switch (dtype) {
      // clang-format off
    case DType::kBool: return number(int64_t{is_nonzero(x)});
    case DType::kInt8: return number(int64_t{static_cast<int8_t>(to_integer(x))});
    case DType::kInt16: return number(int64_t{static_cast<int16_t>(to_integer(x))});
    case DType::kInt32: return number(int64_t{static_cast<int32_t>(to_integer(x))});
    case DType::kInt64: return number(to_integer(x));
    case DType::kUInt8: return number(int64_t{static_cast<uint8_t>(to_integer(x))});
    case DType::kFloat16: return number(real_part_as<engine::Float16>(x).widen());
    case DType::kBFloat16: return number(real_part_as<engine::BFloat16>(x).widen());
    case DType::kFloat32: return number(real_part_as<float>(x));
    case DType::kFloat64: return number(real_part_as<double>(x));
    case DType::kComplex64: return number(real_part_as<float>(x), static_cast<float>(x.imag));
    default: return number(real_part_as<double>(x), x.imag);
      // clang-format on
  }
}

// Keys order as real numbers of one dtype do, with NaN greatest and the two zeros equal.
TENSORSIFT_HOST_DEVICE inline int64_t sort_key(const Number& x) {
  if (x.is_integer) return x.integer;
  if (std::isnan(x.real)) return INT64_MAX;
  if (x.real == 0) return 0;
  int64_t bits;
  memcpy(&bits, &x.real, sizeof bits);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

}  // namespace tensorsift::cuda
