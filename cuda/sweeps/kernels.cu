#include <math.h>

#include <cfloat>

#include "cuda/kernels/thread.h"
#include "cuda/sweeps/kernels.h"

namespace tensorsift::cuda {
namespace {

constexpr double kPi = 3.14159265358979323846;

// NaN passes through.
TENSORSIFT_DEVICE double clipped(double x, double low, double high) {
  return x < low ? low : x > high ? high : x;
}

TENSORSIFT_DEVICE double sigmoid(double x) { return 1 / (1 + exp(-x)); }
TENSORSIFT_DEVICE double softplus(double x) { return (x > 0 ? x : 0) + log1p(exp(-fabs(x))); }

// Whether flooring the quotient differs from truncating it.
TENSORSIFT_DEVICE bool is_shifted(double x, double y) {
  const double rest = fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0);
}

TENSORSIFT_DEVICE double expected(Formula formula, double x, double y) {
  switch (formula) {
#define TENSORSIFT_CASE(name, value) \
  case Formula::name:                \
    return value;
    TENSORSIFT_UNARY_FORMULAS(TENSORSIFT_CASE)
    TENSORSIFT_BINARY_FORMULAS(TENSORSIFT_CASE)
#undef TENSORSIFT_CASE
  }
  return NAN;
}

// The sweep's tensors are contiguous, and its time goes into passing over them.
template <typename T>
TENSORSIFT_DEVICE T& at(const View& view, int64_t element) {
  check_position(view, view.offset + element);
  return cell<T>(view, view.offset + element);
}

TENSORSIFT_DEVICE double result_at(const View& results, int64_t element) {
  if (results.dtype == DType::kBool) return at<uint8_t>(results, element);
  if (results.dtype == DType::kFloat16) return half_value(at<uint16_t>(results, element));
  return at<float>(results, element);
}

TENSORSIFT_DEVICE float ulps_between(double actual, double wanted, DType dtype) {
  if (actual == wanted || (actual != actual && wanted != wanted)) return 0;
  if (dtype == DType::kBool || actual != actual || wanted != wanted) return INFINITY;
  const bool is_half = dtype == DType::kFloat16;
  // An infinity counts as the next number after the largest.
  const double beyond = is_half ? 0x1p16 : 0x1p128;
  actual = clipped(actual, -beyond, beyond);
  wanted = clipped(wanted, -beyond, beyond);
  const int exponent = ilogb(fmax(fabs(wanted), is_half ? 0x1p-14 : 0x1p-126));
  return ldexp(fabs(actual - wanted), (is_half ? 10 : 23) - exponent);
}

TENSORSIFT_DEVICE void run(const WriteInputs& kernel) {
  const int64_t element = global_thread();
  if (element >= kernel.slice.size()) return;
  const uint32_t number = kernel.slice.number_of(element);
  if (kernel.slice.takes_pairs) {
    at<uint16_t>(kernel.x, element) = half_bits(number, 0);
    at<uint16_t>(kernel.y, element) = half_bits(number, 1);
  } else {
    at<uint32_t>(kernel.x, element) = number;
  }
}

TENSORSIFT_DEVICE void run(const MeasureErrors& kernel) {
  using Word = unsigned long long;  // What CUDA's atomics take.
  const Slice& slice = kernel.slice;
  const int64_t group = global_thread() / kernel.lanes;
  if (group >= slice.groups) return;
  WorstKey worst{0, -1};
  Word count = 0;
  for (int64_t element = (group << slice.taken_bits) + global_thread() % kernel.lanes;
       element < (group + 1) << slice.taken_bits; element += kernel.lanes, ++count) {
    const uint32_t number = slice.number_of(element);
    const double wanted =
        expected(kernel.formula, operand_value(slice, number, 0), operand_value(slice, number, 1));
    const float ulps =
        ulps_between(result_at(kernel.results, element), wanted, kernel.results.dtype);
    if (ulps > worst.ulps) worst = {~static_cast<uint32_t>(element), ulps};
  }
  Word key;
  memcpy(&key, &worst, sizeof key);
  Word& greatest = at<Word>(kernel.keys, slice.first_group + group);
  Word& total = at<Word>(kernel.counts, slice.first_group + group);
#ifdef __CUDA_ARCH__
  atomicMax(&greatest, key);
  atomicAdd(&total, count);
#else
  if (key > greatest) greatest = key;
  total += count;
#endif
}

TENSORSIFT_DEVICE void run(const KeepWorstResults& kernel) {
  if (global_thread() >= kernel.slice.groups) return;
  const int64_t group = kernel.slice.first_group + global_thread();
  const uint32_t element = ~at<WorstKey>(kernel.keys, group).inverted_element;
  at<double>(kernel.worst, group) = result_at(kernel.results, element);
}

}  // namespace

TENSORSIFT_KERNEL(WriteInputs)
TENSORSIFT_KERNEL(MeasureErrors)
TENSORSIFT_KERNEL(KeepWorstResults)

}  // namespace tensorsift::cuda
