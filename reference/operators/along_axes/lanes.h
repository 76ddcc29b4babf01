// Lanes: the runs of elements that a reduction, a scan or a sort works on.
#pragma once

#include "reference/operators/elementwise/complex.h"
#include "reference/operators/families.h"

namespace tensorsift {

using Lane = std::span<const Real>;

class Lanes {
 public:
  Lanes(const Shape& shape, std::vector<bool> along);
  Lanes(const Shape& shape, int axis);

  int64_t count() const { return count_; }
  int64_t length() const { return length_; }
  // The C-order index of an element of a lane.
  int64_t index(int64_t lane, int64_t step) const { return order_[lane * length_ + step]; }
  std::vector<Real> read(const Arithmetic& in, const Array& array, int64_t lane) const;
  std::vector<Complex> read_complex(const Arithmetic& in, const Array& array, int64_t lane) const;
  // The shape with one element per lane.
  Shape reduced_shape(bool keep_dims) const;

 private:
  Shape shape_;
  std::vector<bool> along_;
  std::vector<int64_t> order_;
  int64_t count_ = 1;
  int64_t length_ = 1;
};

// Replaces each lane of `x` along `axis` by the `length` values that `map` gives for it.
Array map_lanes(const Invocation& call, const Array& x, int axis, int64_t length, DType dtype,
                const std::function<std::vector<Real>(Lane)>& map);

enum class Extreme : bool { kLeast, kGreatest };

// The lane is not empty. NaN wins.
Real extreme_of(Lane lane, Extreme extreme);
// The hull of the positions that may hold the value `found`; ties may go to any of them.
Interval positions_of(Lane lane, const Interval& found);
Real mean_of(const Arithmetic& in, Lane lane);
// The sum of squared deviations from the mean, by two passes or by Welford's updates.
Real squared_deviations(const Arithmetic& in, Lane lane);
Real log_sum_exp(const Arithmetic& in, Lane lane);

// A lane with `f` applied to each element.
template <typename F>
std::vector<Real> each(Lane lane, F f) {
  std::vector<Real> mapped;
  mapped.reserve(lane.size());
  for (const Real& x : lane) mapped.push_back(f(x));
  return mapped;
}

}  // namespace tensorsift
