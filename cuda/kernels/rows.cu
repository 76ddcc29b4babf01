// Reductions, normalizations and scans. The threads of a block work together on one row.
#include "cuda/kernels/parameters.h"
#include "cuda/kernels/thread.h"

namespace tensorsift::cuda {
namespace {

struct Partials {
  Number of[kMostThreads];
};

// Every thread must call it, and gets the result.
TENSORSIFT_DEVICE Number fold_block(Fold fold, Number own, DType dtype) {
  Number* partial = shared_memory<Partials>().of;
  const int thread = thread_index();
  partial[thread] = own;
  barrier();
  for (int half = block_threads() / 2; half > 0; half /= 2) {
    if (thread < half)
      partial[thread] = combine(fold, partial[thread], partial[thread + half], dtype);
    barrier();
  }
  const Number result = partial[0];
  barrier();  // The next fold overwrites it.
  return result;
}

struct Row {
  const View& view;
  int64_t length;

  TENSORSIFT_DEVICE int64_t element(int64_t i) const { return block_index() * length + i; }
  TENSORSIFT_DEVICE Number operator[](int64_t i) const { return load(view, element(i)); }

  // Of `term(element, position)` over the row, or `if_empty`.
  template <typename Term>
  TENSORSIFT_DEVICE Number fold(Fold operation, Number if_empty, const Term& term) const {
    if (length == 0) return if_empty;
    Number own = if_empty;
    for (int64_t i = thread_index(); i < length; i += block_threads()) {
      const Number next = term((*this)[i], i);
      own = i < block_threads() ? next : combine(operation, own, next, view.dtype);
    }
    return fold_block(operation, own, view.dtype);
  }

  TENSORSIFT_DEVICE Number fold(Fold operation, Number if_empty) const {
    return fold(operation, if_empty, [](Number x, int64_t) { return x; });
  }

  // Of a function of each real element.
  template <typename Term>
  TENSORSIFT_DEVICE double fold_reals(Fold operation, double if_empty, const Term& term) const {
    return fold(operation, number(if_empty),
                [&](Number x, int64_t) { return number(term(x.real)); })
        .real;
  }

  // From +0, so that a sum of negative zeros is +0.
  TENSORSIFT_DEVICE Number sum(bool skips_nan) const {
    const Number zero = zero_of(view.dtype);
    return plus(zero, fold(Fold::kSum, zero,
                           [&](Number x, int64_t) { return skips_nan && is_nan(x) ? zero : x; }));
  }

  TENSORSIFT_DEVICE double squared_distance(double centre) const {
    return fold_reals(Fold::kSum, 0, [=](double x) { return (x - centre) * (x - centre); });
  }

  TENSORSIFT_DEVICE double shifted_exp_sum(double greatest) const {
    return fold_reals(Fold::kSum, 0, [=](double x) { return std::exp(x - greatest); });
  }

  TENSORSIFT_DEVICE int64_t count_nonzero() const {
    return fold(Fold::kSum, number(int64_t{0}),
                [](Number x, int64_t) { return number(int64_t{is_nonzero(x)}); })
        .integer;
  }
};

TENSORSIFT_DEVICE double norm(const Row& row, double order) {
  if (order == 0) return row.count_nonzero();
  // CUDA does not promise that pow(x, 1) is x.
  if (order == 1) return row.fold_reals(Fold::kSum, 0, [](double x) { return std::fabs(x); });
  if (order == 2) return std::sqrt(row.squared_distance(0));
  if (std::isinf(order)) {
    return row.fold_reals(order > 0 ? Fold::kGreatest : Fold::kLeast, order > 0 ? 0 : INFINITY,
                          [](double x) { return std::fabs(x); });
  }
  const auto power = [=](double x) { return std::pow(std::fabs(x), order); };
  return std::pow(row.fold_reals(Fold::kSum, 0, power), 1 / order);
}

// The first NaN if there is one, otherwise the first extreme.
TENSORSIFT_DEVICE Number extreme_index(const Row& row, Fold fold) {
  const int64_t wanted = sort_key(row.fold(fold, number(0.0)));
  return row.fold(Fold::kLeast, number(row.length), [&](Number x, int64_t i) {
    return number(sort_key(x) == wanted ? i : row.length);
  });
}

// All threads get the same folds, so they take the same branches and meet the same barriers.
TENSORSIFT_DEVICE Number statistic_of(const Row& row, Statistic statistic, double order) {
  switch (statistic) {
    case Statistic::kSum:
    case Statistic::kNanSum:
      return row.sum(statistic == Statistic::kNanSum);
    case Statistic::kMean: {
      const Number total = row.sum(false);
      return number(total.real / row.length, total.imag / row.length);
    }
    case Statistic::kProduct:
      return row.fold(Fold::kProduct, number(int64_t{1}));
    case Statistic::kVariance:
    case Statistic::kDeviation: {
      const double squares = row.squared_distance(row.sum(false).real / row.length);
      const double variance = squares / (row.length > 0 ? row.length - 1 : 0);
      return number(statistic == Statistic::kVariance ? variance : std::sqrt(variance));
    }
    case Statistic::kNorm:
      return number(norm(row, order));
    case Statistic::kLogSumExp: {
      const double greatest = row.fold(Fold::kGreatest, number(-INFINITY)).real;
      if (!std::isfinite(greatest)) return number(greatest);
      return number(greatest + std::log(row.shifted_exp_sum(greatest)));
    }
    case Statistic::kCountNonzero:
    case Statistic::kAll: {
      const int64_t count = row.count_nonzero();
      return number(statistic == Statistic::kAll ? int64_t{count == row.length} : count);
    }
    case Statistic::kGreatest:
    case Statistic::kLeast:
      return row.fold(statistic == Statistic::kLeast ? Fold::kLeast : Fold::kGreatest, number(0.0));
    default:
      return extreme_index(row,
                           statistic == Statistic::kLeastIndex ? Fold::kLeast : Fold::kGreatest);
  }
}

TENSORSIFT_DEVICE void run(const Reduce& reduce) {
  const Number result = statistic_of({reduce.input, reduce.length}, reduce.statistic, reduce.order);
  if (thread_index() == 0) store(reduce.output, block_index(), result);
}

TENSORSIFT_DEVICE void run(const Normalize& normalize) {
  const Row row{normalize.input, normalize.length};
  const Normalization kind = normalize.normalization;
  double centre = 0;
  double scale = 1;
  if (kind == Normalization::kUnitLength) {
    scale = greater_of(std::sqrt(row.squared_distance(0)), 1e-12);
  } else if (kind == Normalization::kLayerNorm) {
    centre = row.sum(false).real / row.length;
    scale = std::sqrt(row.squared_distance(centre) / row.length + 1e-5);
  } else {
    centre = row.fold(Fold::kGreatest, number(0.0)).real;
    scale = row.shifted_exp_sum(centre);
  }
  for (int64_t i = thread_index(); i < row.length; i += block_threads()) {
    const double shifted = row[i].real - centre;
    const double result = kind == Normalization::kLogSoftmax ? shifted - std::log(scale)
                          : kind == Normalization::kSoftmax  ? std::exp(shifted) / scale
                                                             : shifted / scale;
    store(normalize.output, row.element(i), number(result));
  }
}

// Each thread totals its part, the first turns the totals into running ones, and each scans its
// part again from the total before it.
TENSORSIFT_DEVICE void run(const Scan& scan) {
  const Row row{scan.input, scan.length};
  const DType dtype = scan.input.dtype;
  const int thread = thread_index();
  const int64_t first = thread * scan.per_thread;
  const int64_t end = lesser_of(first + scan.per_thread, scan.length);
  Number* totals = shared_memory<Partials>().of;
  Number total = row[first];
  for (int64_t i = first + 1; i < end; ++i) total = combine(scan.fold, total, row[i], dtype);
  totals[thread] = total;
  barrier();
  if (thread == 0) {
    for (int next = 1; next < block_threads(); ++next) {
      totals[next] = combine(scan.fold, totals[next - 1], totals[next], dtype);
    }
  }
  if (scan.waits_for_totals) barrier();
  if (thread > 0) total = totals[thread - 1];
  for (int64_t i = first; i < end; ++i) {
    total = i == 0 ? row[i] : combine(scan.fold, total, row[i], dtype);
    store(scan.output, row.element(i),
          scan.fold == Fold::kSum ? plus(zero_of(dtype), total) : total);
  }
}

}  // namespace

TENSORSIFT_KERNEL(Reduce)
TENSORSIFT_KERNEL(Normalize)
TENSORSIFT_KERNEL(Scan)

}  // namespace tensorsift::cuda
