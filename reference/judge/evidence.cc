#include "reference/judge/evidence.h"

#include "reference/language/element_bytes.h"

namespace tensorsift {

Interval Spread::allowed(const Array& eager, int64_t number) const {
  Interval all = Interval::exactly(number_at(eager, number));
  if (!std::isnan(low[number])) all.include(Interval{low[number], high[number]});
  all.may_be_nan |= may_be_nan[number];
  return as_stored(all, eager.dtype);
}

double distance_between(const Array& a, const Array& b, double outsize) {
  Wide squares = 0;
  const int64_t count = number_count(a);
  for (int64_t i = 0; i < count; ++i) {
    const Wide own = number_at(a, i);
    const Wide difference = own - number_at(b, i);
    if (std::isfinite(difference) && std::abs(own) < outsize) squares += difference * difference;
  }
  return count == 0 ? 0 : static_cast<double>(std::sqrt(squares / count));
}

}  // namespace tensorsift
