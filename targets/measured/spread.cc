#include "targets/measured/spread.h"

#include <algorithm>
#include <map>

#include "reference/language/element_bytes.h"

namespace tensorsift {
namespace {

// In units of what the varied runs show. targets/measured/README.md has the method.
struct Margins {
  double deviations;  // Around the samples of one number.
  double ulps;        // On top of that, for operations that the worker does not see.
  double typical_ulps;
};

constexpr Margins kWideMargins = {.deviations = 16, .ulps = 32, .typical_ulps = 4};
constexpr Margins kHalfMargins = {.deviations = 2, .ulps = 2, .typical_ulps = 0.25};
// A few samples of one number may agree by chance, though hardly by this factor.
constexpr double kLuckiestSamples = 256;
// A sum whose terms have one sign may lose a fraction of an ULP at each of them.
constexpr double kTermsPerUlp = 64;
constexpr double kSummingMargin = 4;
// A 16-bit result is moved by a whole ULP, which is about five times its usual rounding error.
constexpr double kExcessOfHalfMoves = 5;

constexpr double kUlpsOfAResidue = 4;
// Such as the logarithm of a length, however small the inputs are.
constexpr double kUsualIntermediate = 4;
constexpr double kOrdinaryProduct = 64;
// Of a result. What overflows or stagnates in one dtype loses more, and is right in float64 too.
constexpr double kLargestShareOfAResidue = 0.5;

double largest_in(const Array& array) {
  Wide largest = 0;
  for (int64_t i = 0, count = number_count(array); i < count; ++i) {
    if (const Wide x = number_at(array, i); std::isfinite(x))
      largest = std::max(largest, std::abs(x));
  }
  return static_cast<double>(largest);
}

// Powers of two without any number, above which the rest are of another kind.
constexpr int kGapOfOutsize = 10;

// Where the numbers that dwarf the others begin.
double outsize_in(const Array& array) {
  std::map<int, int64_t> by_exponent;
  int64_t total = 0;
  for (int64_t i = 0, count = number_count(array); i < count; ++i) {
    const auto x = static_cast<double>(number_at(array, i));
    if (!std::isnormal(x)) continue;
    ++by_exponent[std::ilogb(x)];
    ++total;
  }
  int64_t below = 0;
  int last = 0;
  for (const auto& [exponent, count] : by_exponent) {
    // A few numbers far below the rest are what cancellation leaves.
    if (4 * below >= total && exponent - last > kGapOfOutsize) return std::ldexp(1.0, exponent - 1);
    below += count;
    last = exponent;
  }
  return kInfinity;
}

// The values of each number in all runs.
struct Hull {
  Interval all = Interval::none();
  double deviation = 0;  // Half the width of the finite ones.
  double magnitude = 0;  // The largest of those.
};

Hull hull_at(std::span<const Array* const> arrays, int64_t number) {
  Hull hull;
  Interval finite = Interval::none();
  for (const Array* array : arrays) {
    const Wide x = number_at(*array, number);
    hull.all.include(x);
    if (std::isfinite(x)) finite.include(x);
  }
  if (!finite.has_numbers) return hull;
  hull.deviation = static_cast<double>(finite.high / 2 - finite.low / 2);
  hull.magnitude = static_cast<double>(finite.magnitude());
  return hull;
}

class SpreadBuilder {
 public:
  SpreadBuilder(const Samples& samples, ProgramTraits traits)
      : samples_(samples),
        traits_(traits),
        dtype_(component_of(samples.eager.dtype)),
        count_(number_count(samples.eager)),
        arrays_(samples.rounded),
        is_half_(std::min(traits.precision, is_float(dtype_) ? info(dtype_).precision : 53) < 24),
        spread_{.low = std::vector<double>(count_, kNaN),
                .high = std::vector<double>(count_, kNaN),
                .may_be_nan = std::vector<bool>(count_)} {
    arrays_.push_back(&samples.eager);
    if (samples.wide != nullptr) arrays_.push_back(samples.wide);
    if (!samples.is_gradient) return;
    // Even the backward pass of a plain copy sums, wherever an element is used twice.
    traits_.rounds = traits_.mixes = true;
    const DType total = dtype_ == DType::kFloat64 ? dtype_ : DType::kFloat32;
    summing_error_ = static_cast<double>(info(total).epsilon) * traits.most_elements /
                     std::max<int64_t>(count_, 1) / kTermsPerUlp;
    residue_ = kWideMargins.ulps * info(total).epsilon;
    // As in the reference, it is only as precise as float32 if that is on the way.
    if (traits.precision < info(DType::kFloat64).precision)
      epsilon_ = std::max(epsilon_, info(DType::kFloat32).epsilon);
  }

  Spread of_integers() && {
    for (int64_t i = 0; i < count_; ++i) {
      const Interval all = hull_at(arrays_, i).all;
      if (all.low == all.high) continue;
      spread_.low[i] = static_cast<double>(all.low);
      spread_.high[i] = static_cast<double>(all.high);
      // Where some are seen to turn on rounding, others do that no run has shown.
      ++spread_.doubtful_numbers;
    }
    spread_.doubt = "rounding decides some of its elements";
    return std::move(spread_);
  }

  Spread of_floats() && {
    if (!traits_.rounds) {
      const Wide tiny = traits_.flushes ? info(dtype_).smallest_normal : 0;
      for (int64_t i = 0; (traits_.either_zero || traits_.flushes) && i < count_; ++i) {
        const Wide size = std::abs(number_at(samples_.eager, i));
        if (size != 0 && !(size < tiny)) continue;
        spread_.high[i] = static_cast<double>(tiny);
        spread_.low[i] = -spread_.high[i];
      }
      return std::move(spread_);
    }
    spread_.outsize = outsize_in(samples_.eager);
    Wide deviations = 0;
    Wide magnitudes = 0;
    for (int64_t i = 0; i < count_; ++i) {
      const Hull hull = hull_at(arrays_, i);
      if (hull.magnitude >= spread_.outsize) continue;
      deviations += Wide{hull.deviation} * hull.deviation;
      magnitudes += Wide{hull.magnitude} * hull.magnitude;
      largest_deviation_ = std::max(largest_deviation_, hull.deviation);
    }
    typical_deviation_ = static_cast<double>(std::sqrt(deviations / count_));
    typical_ulp_ = static_cast<double>(std::sqrt(magnitudes / count_) * epsilon_);
    if (is_what_cancellation_leaves()) {
      std::ranges::fill(spread_.high, static_cast<double>(residue_));
      std::ranges::fill(spread_.low, static_cast<double>(-residue_));
      return std::move(spread_);
    }
    for (int64_t i = 0; i < count_; ++i) bound(i);
    if (!samples_.rounded.empty()) limit_distance();
    return std::move(spread_);
  }

 private:
  const Margins& margins() const { return is_half(dtype_) ? kHalfMargins : kWideMargins; }

  // A gradient that is zero by symmetry is all rounding, of terms as large as the cotangents.
  bool is_what_cancellation_leaves() const {
    for (int64_t i = 0; samples_.is_gradient && i < count_; ++i) {
      const Hull hull = hull_at(arrays_, i);
      if (hull.all.may_be_nan || !(hull.all.magnitude() < residue_ / 4)) return false;
    }
    return samples_.is_gradient;
  }

  double deviation_of(const Hull& hull) const {
    if (!traits_.mixes) return hull.deviation;
    // In 16 bits, rounding flips so many gates and maxima that no few runs show them all.
    if (is_half_) return hull.magnitude < spread_.outsize ? largest_deviation_ : 2 * hull.deviation;
    // No run moves the steps inside a backward pass, whose cancellation leaves the small gradients.
    if (hull.deviation == 0 || samples_.is_gradient)
      return std::max(hull.deviation, typical_deviation_);
    return std::max(hull.deviation,
                    std::min(typical_deviation_, kLuckiestSamples * hull.deviation));
  }

  void bound(int64_t number) {
    const Hull hull = hull_at(arrays_, number);
    const Interval& all = hull.all;
    spread_.may_be_nan[number] = all.may_be_nan;
    const bool has_parts = is_complex(samples_.eager.dtype);
    const bool keeps_its_sign = !traits_.mixes && !traits_.either_zero && !has_parts;
    if (!all.has_numbers || (all.is_point() && all.low == 0 && keeps_its_sign)) return;
    // A part of a complex number is as exact as the larger part.
    const double magnitude = has_parts
                                 ? std::max(hull.magnitude, hull_at(arrays_, number ^ 1).magnitude)
                                 : hull.magnitude;
    const DTypeInfo& format = info(dtype_);
    // Subnormal numbers may be flushed; float16 ones are not, being computed in float32.
    const Wide flushed = format.smallest_normal * (dtype_ == DType::kFloat16 ? format.epsilon : 1);
    const Wide radius = (is_half_ ? kHalfMargins : kWideMargins).deviations * deviation_of(hull) +
                        magnitude * (margins().ulps * epsilon_ + kSummingMargin * summing_error_) +
                        (traits_.mixes ? margins().typical_ulps * typical_ulp_ : 0) + flushed;
    spread_.low[number] = static_cast<double>(all.low - radius);
    spread_.high[number] = static_cast<double>(all.high + radius);
  }

  void limit_distance() {
    std::vector<double> moved;
    moved.reserve(samples_.rounded.size());
    for (const Array* sample : samples_.rounded)
      moved.push_back(distance_between(samples_.eager, *sample, spread_.outsize));
    std::ranges::sort(moved);
    const double error = samples_.wide != nullptr
                             ? distance_between(samples_.eager, *samples_.wide, spread_.outsize)
                             : 0;
    const double floor =
        margins().typical_ulps * typical_ulp_ + static_cast<double>(info(dtype_).smallest_normal);
    if (is_half_) {
      // Two roundings that are as good as eager's lie 1.4 of its errors apart. Few numbers show
      // that error poorly.
      const double scale = std::max({error, moved[moved.size() / 2] / kExcessOfHalfMoves, floor});
      spread_.usual_distance = (2 + 6 / std::sqrt(count_)) * scale;
      spread_.greatest_distance = std::max(4 * spread_.usual_distance, 2 * moved.back());
    } else {
      spread_.usual_distance =
          2 * std::max({4 * error, moved.back(), floor,
                        static_cast<double>(typical_ulp_ / epsilon_ * summing_error_)});
      spread_.greatest_distance = 8 * spread_.usual_distance;
    }
    // There is no wider type in which to test the explanation.
    if (traits_.precision == info(DType::kFloat64).precision && dtype_ == DType::kFloat64)
      spread_.usual_distance = spread_.greatest_distance;
  }

  const Samples& samples_;
  ProgramTraits traits_;
  DType dtype_;
  Wide epsilon_ = info(dtype_).epsilon;
  int64_t count_;
  std::vector<const Array*> arrays_;
  bool is_half_;
  double summing_error_ = 0;  // Relative, of the sums in a backward pass.
  Wide residue_ = 0;
  double typical_deviation_ = 0;
  double largest_deviation_ = 0;
  double typical_ulp_ = 0;
  Spread spread_;
};

}  // namespace

Residue residue_of(const Samples& samples, const std::vector<Value>& arguments) {
  if (is_integral(samples.eager.dtype)) return {};
  double product = 1;
  int64_t terms = 1;
  for_each_array(Value::tuple(arguments), [&](const Array& array) {
    if (is_integral(array.dtype)) return;
    product *= std::max(1.0, largest_in(array));
    for (const int64_t extent : array.shape) terms = std::max(terms, extent);
  });
  const double error = kUlpsOfAResidue * std::max(product, kUsualIntermediate) *
                       static_cast<double>(info(samples.eager.dtype).epsilon);
  // A result inherits the error of an exponent, and a gradient may be zero and its terms large.
  const double greatest =
      samples.is_gradient ? kSummingMargin * error * terms
                          : std::min(error, kLargestShareOfAResidue) * largest_in(samples.eager);
  // These are as large as a fault: one in 16 bits, and one in the small gradients of a long axis.
  if (is_half(samples.eager.dtype)) return {0, greatest};
  return {samples.is_gradient
              ? greatest * std::min(1.0, std::max(1.0, product / kOrdinaryProduct) / terms)
              : greatest,
          greatest};
}

Spread spread_of(const Samples& samples, ProgramTraits traits) {
  SpreadBuilder builder(samples, traits);
  return is_integral(samples.eager.dtype) ? std::move(builder).of_integers()
                                          : std::move(builder).of_floats();
}

}  // namespace tensorsift
