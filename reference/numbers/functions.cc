#include "reference/numbers/functions.h"

#include <algorithm>
#include <numbers>

namespace tensorsift {
namespace {

constexpr Wide kPi = std::numbers::pi_v<Wide>;
constexpr Wide kTwoOverRootPi = 2 * std::numbers::inv_sqrtpi_v<Wide>;
// With the zeros, these are the only poles and domain edges of the monotonic functions here.
constexpr std::array<Wide, 2> kUnitPoints = {-1, 1};

constexpr Wide kFarBeyondFloat64 = 0x1p4000L;

// One function of libm. Its error on doubles is a billionth of what float32 is allowed.
struct Scalar {
  Wide (*wide)(Wide);
  double (*narrow)(double);

  Wide operator()(Wide x, const Arithmetic& in) const {
    const double near = x;
    if (!has_quick_path(in.dtype) || near != x) return wide(x);
    const double y = narrow(near);
    return is_moderate(y) ? y : wide(x);
  }
};

Interval monotonic(Scalar f, const Real& x) {
  Interval hull = Interval::none();
  for (Wide point : CriticalPoints(x, kUnitPoints)) {
    const Wide y = f(point, *x.in);
    hull.include(y);
    // Beyond the range of Wide the true result is still finite, and a compiler may undo it.
    if (std::isfinite(point) && std::abs(point) > 1 && std::isinf(y)) {
      hull.include(std::copysign(kFarBeyondFloat64, y));
    }
  }
  return hull;
}

// `slope` gives the derivative from the input and the result, so it errs as frameworks' do.
template <typename Slope>
Real with_slope(const Interval& exact, const Real& x, Slope slope) {
  if (!x.is_tracked()) return x.in->approximated(exact);
  const Real result = x.in->approximated(exact);
  return derived(result, x, slope(x.detached(), result));
}

template <typename Slope>
Real library(Scalar f, const Real& x, Slope slope) {
  return with_slope(monotonic(f, x), x, slope);
}

Real step_function(Scalar f, const Real& x) {
  // The whole number next to an unrounded value may be one that the format lacks.
  return x.is_integer() ? x : derived(x.in->rounded(monotonic(f, x)), x, Interval{});
}

// Whether `x` may contain phase + k * period.
bool crosses(const Interval& x, Wide phase, Wide period) {
  if (!x.has_numbers || x.low == x.high) return false;
  if (x.magnitude() > 1e9L) return true;
  constexpr Wide kMargin = 1e-9L;
  // Rounding to double never takes a number past a whole one.
  return std::floor(static_cast<double>((x.high - phase) / period + kMargin)) >=
         std::ceil(static_cast<double>((x.low - phase) / period - kMargin));
}

Interval wave(Scalar f, const Real& x, Wide peak) {
  Interval hull = monotonic(f, x);
  if (crosses(x, peak, 2 * kPi)) hull.include(1);
  if (crosses(x, peak + kPi, 2 * kPi)) hull.include(-1);
  return hull;
}

Real integer_power(const Real& base, const Real& exponent) {
  if (!base.is_point() || !exponent.is_point() || exponent.low < 0) return base.in->undefined();
  // Some implementations go through floats or refuse, so a power that does not fit is undefined.
  const Wide exact = std::pow(base.low, exponent.low);
  const DTypeInfo& format = info(base.in->dtype);
  if (exact < format.lowest || exact > format.highest) return base.in->undefined();
  uint64_t result = 1;
  uint64_t factor = base.bits();
  for (uint64_t rest = exponent.bits(); rest != 0; rest /= 2, factor *= factor) {
    if (rest % 2 == 1) result *= factor;
  }
  return (*base.in)(wrap_to(result, base.in->dtype));
}

}  // namespace

Real exp(const Real& x) {
  return library({expl, ::exp}, x, [](const Real&, const Real& y) { return y; });
}
Real exp2(const Real& x) {
  return library({exp2l, ::exp2}, x,
                 [](const Real&, const Real& y) { return y * std::numbers::ln2_v<Wide>; });
}
Real expm1(const Real& x) {
  return library({expm1l, ::expm1}, x, [](const Real&, const Real& y) { return y + 1; });
}
Real log(const Real& x) {
  return library({logl, ::log}, x, [](const Real& v, const Real&) { return 1 / v; });
}
Real log2(const Real& x) {
  return library({log2l, ::log2}, x,
                 [](const Real& v, const Real&) { return std::numbers::log2e_v<Wide> / v; });
}
Real log10(const Real& x) {
  return library({log10l, ::log10}, x,
                 [](const Real& v, const Real&) { return std::numbers::log10e_v<Wide> / v; });
}
Real log1p(const Real& x) {
  return library({log1pl, ::log1p}, x, [](const Real& v, const Real&) { return 1 / (v + 1); });
}
Real cbrt(const Real& x) {
  return library({cbrtl, ::cbrt}, x,
                 [](const Real&, const Real& y) { return 1 / (3 * square(y)); });
}
Real sin(const Real& x) {
  return with_slope(wave({sinl, ::sin}, x, kPi / 2), x,
                    [](const Real& v, const Real&) { return cos(v); });
}
Real cos(const Real& x) {
  return with_slope(wave({cosl, ::cos}, x, 0), x,
                    [](const Real& v, const Real&) { return -sin(v); });
}
Real tan(const Real& x) {
  Interval exact = monotonic({tanl, ::tan}, x);
  if (crosses(x, kPi / 2, kPi)) exact.include({-kInfinity, kInfinity});
  return with_slope(exact, x, [](const Real&, const Real& y) { return 1 + square(y); });
}
Real asin(const Real& x) {
  return library({asinl, ::asin}, x,
                 [](const Real& v, const Real&) { return 1 / sqrt(1 - square(v)); });
}
Real acos(const Real& x) {
  return library({acosl, ::acos}, x,
                 [](const Real& v, const Real&) { return -1 / sqrt(1 - square(v)); });
}
Real atan(const Real& x) {
  return library({atanl, ::atan}, x,
                 [](const Real& v, const Real&) { return 1 / (1 + square(v)); });
}
Real sinh(const Real& x) {
  return library({sinhl, ::sinh}, x, [](const Real& v, const Real&) { return cosh(v); });
}
Real cosh(const Real& x) {
  return library({coshl, ::cosh}, x, [](const Real& v, const Real&) { return sinh(v); });
}
Real tanh(const Real& x) {
  return library({tanhl, ::tanh}, x, [](const Real&, const Real& y) { return 1 - square(y); });
}
Real asinh(const Real& x) {
  return library({asinhl, ::asinh}, x,
                 [](const Real& v, const Real&) { return 1 / sqrt(square(v) + 1); });
}
Real acosh(const Real& x) {
  return library({acoshl, ::acosh}, x,
                 [](const Real& v, const Real&) { return 1 / sqrt(square(v) - 1); });
}
Real atanh(const Real& x) {
  return library({atanhl, ::atanh}, x,
                 [](const Real& v, const Real&) { return 1 / (1 - square(v)); });
}
Real erf(const Real& x) {
  return library({erfl, ::erf}, x,
                 [](const Real& v, const Real&) { return kTwoOverRootPi * exp(-square(v)); });
}
Real erfc(const Real& x) {
  return library({erfcl, ::erfc}, x,
                 [](const Real& v, const Real&) { return -kTwoOverRootPi * exp(-square(v)); });
}

Real sigmoid(const Real& x) {
  const Real y = 1 / (1 + exp(-x.detached()));
  return x.is_tracked() ? derived(y, x, y * (1 - y)) : y;
}

Real softplus(const Real& x) {
  const Real v = x.detached();
  const Real y = loosened(max(v, (*x.in)(0)) + log1p(exp(-abs(v))));
  return x.is_tracked() ? derived(y, x, 1 - sigmoid(-v)) : y;
}

Real floor(const Real& x) { return step_function({floorl, ::floor}, x); }
Real ceil(const Real& x) { return step_function({ceill, ::ceil}, x); }
Real trunc(const Real& x) { return step_function({truncl, ::trunc}, x); }
Real round_half_even(const Real& x) { return step_function({rintl, ::rint}, x); }

Real pow(const Real& base, const Real& exponent) {
  if (base.is_integer()) return integer_power(base, exponent);
  const Arithmetic& in = *base.in;
  Interval exact = over_corners(base, exponent, [](Wide x, Wide y) {
    // glibc's powl(-inf, -2^63) is inf, so an even power never gets to see the sign.
    return Interval::exactly(std::pow(std::fmod(y, 2) == 0 ? std::abs(x) : x, y));
  });
  // Between its ends an exponent passes odd, even and fractional values.
  if (base.has_numbers && std::signbit(base.low) && exponent.low != exponent.high) {
    exact = Interval::anything();
  }
  if (base.contains(1)) exact.include(1);
  // Finite negative bases have no fractional powers, though -inf and -0 at the ends do.
  exact.may_be_nan |= base.low < 0 && base.high >= 0 && exponent.low != std::rint(exponent.low);
  // Frameworks turn these powers into square roots, which differ at -0 and -inf.
  if (exponent.contains(0.5)) exact.include(exact_root(base));
  if (exponent.contains(-0.5))
    exact.include(exact_quotient(Interval::exactly(1), exact_root(base)));
  Real result = in.approximated(exact);
  // Small whole powers become chains of multiplications, rounded at each step.
  if (exponent.is_point() && exponent.point() == std::rint(exponent.point()) &&
      exponent.magnitude() <= 32) {
    // Every factor is the same member of the range, so an even power is never negative.
    const Real factor = std::fmod(exponent.low, 2) == 0 ? abs(base.detached()) : base.detached();
    Real chain = in(1);
    for (int i = 0; i < exponent.magnitude(); ++i) chain = chain * factor;
    result.include(exponent.low < 0 ? 1 / chain : chain);
    result = in.rounded(widened(result, exponent.magnitude(), in.dtype));
  } else if (in.accuracy.longest_chain > 0 && exponent.is_point() &&
             exponent.point() == std::rint(exponent.point())) {
    const Wide products = std::min(exponent.magnitude(), in.accuracy.longest_chain);
    result =
        in.rounded(widened(result, products / 2, is_half(in.dtype) ? DType::kFloat32 : in.dtype));
  }
  if (!base.is_tracked() && !exponent.is_tracked()) return result;
  const Real x = base.detached();
  const Real y = exponent.detached();
  return derived(result, base, y * pow(x, y - 1), exponent, result * log(x));
}

Real atan2(const Real& y, const Real& x) {
  const Real angle = y.in->approximated(
      over_corners(y, x, [](Wide a, Wide b) { return Interval::exactly(std::atan2(a, b)); }));
  if (!y.is_tracked() && !x.is_tracked()) return angle;
  const Real radius_squared = square(x.detached()) + square(y.detached());
  return derived(angle, y, x.detached() / radius_squared, x, -y.detached() / radius_squared);
}

Real hypot(const Real& a, const Real& b) {
  const Real length = a.in->approximated(
      over_corners(a, b, [](Wide x, Wide y) { return Interval::exactly(std::hypot(x, y)); }));
  if (!a.is_tracked() && !b.is_tracked()) return length;
  return derived(length, a, a.detached() / length, b, b.detached() / length);
}

}  // namespace tensorsift
