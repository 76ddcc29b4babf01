#include "engine/ops/vector_math.h"

#include "engine/faults/kernels.h"
#include "engine/ops/eigen.h"

namespace tensorsift::engine {
namespace {

// Several registers wide, so that consecutive additions do not wait for each other.
constexpr size_t kLanes = 16;

template <typename T>
std::span<T> whole_packets(std::span<T> row) {
  return row.first(row.size() - row.size() % kLanes);
}

template <bool kGreatest, int kNanRule, Real T>
T packet_extreme(std::span<T> body) {
  const Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>> array(body.data(), body.size());
  if constexpr (kGreatest) {
    return array.template maxCoeff<kNanRule>();
  } else {
    return array.template minCoeff<kNanRule>();
  }
}

template <bool kGreatest, Real T>
T extreme_of(std::span<T> row) {
  const std::span<T> body = whole_packets(row);
  T best = row[0];
  if (!body.empty()) {
    best = faults::kVectorExtremeDropsNan.is_on()
               ? packet_extreme<kGreatest, Eigen::PropagateNumbers>(body)
               : packet_extreme<kGreatest, Eigen::PropagateNaN>(body);
  }
  // Packets do not order the two zeros, so a zero is sought again.
  for (const T value : row.subspan(best == 0 ? 0 : body.size())) {
    best = kGreatest ? maximum(best, value) : minimum(best, value);
  }
  return best;
}

}  // namespace

template <typename T>
T sum_of(std::span<T> row) {
  using Packet = Eigen::Array<Wrapping<T>, kLanes, 1>;
  const std::span<T> body = whole_packets(row);
  T total{};
  if (!body.empty()) {
    Packet lanes = Packet::Zero();
    for (size_t i = 0; i < body.size(); i += kLanes) {
      lanes += Eigen::Map<Packet>(wrapping_data(&body[i]));
    }
    total = static_cast<T>(lanes.sum());
    if (faults::kSumSkipsTail.is_on()) return total;
  }
  for (const T value : row.subspan(body.size())) total = plus(total, value);
  return total;
}

template <Real T>
T greatest_of(std::span<T> row) {
  return extreme_of<true>(row);
}

template <Real T>
T least_of(std::span<T> row) {
  return extreme_of<false>(row);
}

template int64_t sum_of(std::span<int64_t>);
template float sum_of(std::span<float>);
template double sum_of(std::span<double>);
template std::complex<float> sum_of(std::span<std::complex<float>>);
template std::complex<double> sum_of(std::span<std::complex<double>>);
template int64_t greatest_of(std::span<int64_t>);
template float greatest_of(std::span<float>);
template double greatest_of(std::span<double>);
template int64_t least_of(std::span<int64_t>);
template float least_of(std::span<float>);
template double least_of(std::span<double>);

}  // namespace tensorsift::engine
