// Kernels that read no tensor. Draws are the CPU's, bit for bit.
#include "cuda/kernels/parameters.h"
#include "cuda/kernels/thread.h"

namespace tensorsift::cuda {
namespace {

TENSORSIFT_DEVICE Number drawn(const Draw& draw, uint64_t word) {
  if (draw.law == Law::kIntegers) {
    const uint64_t excess = static_cast<__uint128_t>(word) * draw.width >> 64;
    return number(wrapping_add(draw.least, excess));
  }
  const double fraction = engine::unit_fraction(word, draw.fraction_bits);
  if (draw.law == Law::kExponential) return number(engine::unit_exponential(fraction) / draw.rate);
  const Number value =
      convert(number(std::fma(fraction, draw.high - draw.low, draw.low)), draw.output.dtype);
  return value.real < draw.high ? value : number(draw.low);
}

TENSORSIFT_DEVICE void run(const Draw& draw) {
  const int64_t i = global_thread();
  if (i < draw.count) store(draw.output, i, drawn(draw, engine::word_at(draw.stream, i)));
}

TENSORSIFT_DEVICE void run(const Count& count) {
  const int64_t i = global_thread();
  if (i < count.count) store(count.output, i, number(count.first + i));
}

}  // namespace

TENSORSIFT_KERNEL(Draw)
TENSORSIFT_KERNEL(Count)

}  // namespace tensorsift::cuda
