#include "reference/numbers/totals.h"

#include <algorithm>
#include <bit>

namespace tensorsift {
namespace {

// The largest power of two of which `x` is a multiple.
Wide quantum_of(Wide x) {
  if (const double near = x; near == x && is_moderate(near)) {
    // Clearing the lowest bit that is set leaves the rest of the number, or nothing of its
    // fraction.
    constexpr uint64_t kFraction = (1ULL << 52) - 1;
    const auto bits = std::bit_cast<uint64_t>(std::abs(near));
    return std::abs(near) -
           ((bits & kFraction) == 0 ? 0 : std::bit_cast<double>(bits & (bits - 1)));
  }
  int exponent = 0;
  const auto significand = static_cast<uint64_t>(std::frexp(std::abs(x), &exponent) * 0x1p64L);
  return std::ldexp(1.0L, exponent - 64 + std::countr_zero(significand));
}

}  // namespace

void RunningSum::add(const Real& term) {
  ++count_;
  if (is_integral(in_.dtype)) {
    exact_ = in_(exact_) + term;
    return;
  }
  exact_ = exact_sum(exact_, term);
  if (term.has_numbers) {
    positive_ += std::max<Wide>(std::isfinite(term.high) ? term.high : term.low, 0);
    negative_ += std::max<Wide>(std::isfinite(term.low) ? -term.low : -term.high, 0);
  }
  // A sum that has outgrown its quantum stays so, and needs it no more.
  if (term.low != term.high || positive_ + negative_ > 2 * quantum_ / info(in_.dtype).epsilon) {
    quantum_ = 0;
  } else if (std::isfinite(term.low) && term.low != 0) {
    quantum_ = std::min(quantum_, quantum_of(term.low));
  }
}

Real RunningSum::total() const {
  if (is_integral(in_.dtype)) return in_(exact_);
  const DTypeInfo& format = info(in_.dtype);
  const Wide magnitude = positive_ + negative_;
  // Whether every partial sum, in any order, is a number of the format.
  const bool is_exact =
      magnitude <= 2 * quantum_ / format.epsilon && quantum_ >= format.smallest_normal;
  // Each of the n - 1 additions errs by at most half an ULP of a partial sum (Jeannerod and Rump).
  const Wide additions = std::max<int64_t>(count_ - 1, 0);
  const Wide error =
      std::isfinite(magnitude) && !is_exact ? additions * format.epsilon / 2 * magnitude : 0;
  Interval result = widened_absolutely(exact_, error);
  if (in_.flushes_denormals && error > 0)
    result = widened_absolutely(result, additions * format.smallest_normal);
  // A partial sum may overflow although the total does not.
  const bool may_overflow = positive_ + error > format.highest;
  const bool may_underflow = negative_ + error > format.highest;
  if (result.has_numbers) {
    if (may_overflow && result.high > -kInfinity) result.include(kInfinity);
    if (may_underflow && result.low < kInfinity) result.include(-kInfinity);
    result.may_be_nan |=
        (may_overflow || result.high == kInfinity) && (may_underflow || result.low == -kInfinity);
  }
  return in_.rounded(with_either_zero(result));
}

Real sum(const Arithmetic& in, std::span<const Real> terms) {
  RunningSum running(in);
  for (const Real& term : terms) running.add(term);
  Real total = running.total();
  if (!is_integral(in.dtype) && std::ranges::any_of(terms, &Real::is_tracked)) {
    in.tape->track(total, in.dtype);
    for (const Real& term : terms) {
      if (term.is_tracked()) in.tape->depend(term, Interval::exactly(1));
    }
  }
  return total;
}

void RunningProduct::add(const Real& factor) {
  ++count_;
  result_ = result_ * factor;
  if (result_.is_integer()) return;
  const Real size = abs(factor.detached());
  if (std::isinf(size.low)) return;  // It has the same effect in any order.
  if (size.high > 1) largest_ *= std::isfinite(size.high) ? size.high : std::max<Wide>(size.low, 1);
  if (size.high > 0 && size.low < 1)
    smallest_ *= size.low > 0 ? size.low : std::min<Wide>(size.high, 1);
}

Real RunningProduct::total() const {
  if (result_.is_integer()) return result_;
  const Arithmetic& in = *result_.in;
  const DTypeInfo& format = info(in.dtype);
  const bool in_range = 2 * largest_ < format.highest && smallest_ > 2 * format.smallest_normal;
  if (count_ <= 2 || !result_.has_numbers || (in_range && result_.is_point())) return result_;
  if (!in_range) return derived(in.undefined(), result_, Interval::exactly(1));
  return derived(in.rounded(widened(result_, count_, in.dtype)), result_, Interval::exactly(1));
}

Real product(const Arithmetic& in, std::span<const Real> factors) {
  RunningProduct running(in);
  for (const Real& factor : factors) running.add(factor);
  return running.total();
}

}  // namespace tensorsift
