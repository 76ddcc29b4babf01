// Reads and writes at positions that a tensor holds.
#include "cuda/kernels/parameters.h"
#include "cuda/kernels/thread.h"

namespace tensorsift::cuda {
namespace {

// How many of the sorted elements have a lesser key.
TENSORSIFT_DEVICE int64_t lower_bound(const View& sorted, int64_t length, int64_t key) {
  int64_t low = 0;
  for (int64_t high = length; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    if (sort_key(load(sorted, middle)) < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

TENSORSIFT_DEVICE void run(const Gather& gather) {
  const int64_t i = global_thread();
  if (i >= gather.count) return;
  const int64_t position =
      position_of(gather.origins, i) + to_integer(load(gather.index, i)) * gather.stride;
  store(gather.output, i, load_at(gather.origins, position));
}

TENSORSIFT_DEVICE void run(const Search& search) {
  const int64_t i = global_thread();
  if (i >= search.count) return;
  const Number query = convert(load(search.queries, i), search.sorted.dtype);
  const int64_t position = lower_bound(search.sorted, search.length, sort_key(query));
  const bool is_found = position < search.length && !is_nan(query) &&
                        sort_key(load(search.sorted, position)) == sort_key(query);
  store(search.output, i, number(search.gives_position ? position : int64_t{is_found}));
}

TENSORSIFT_DEVICE void run(const Scatter& scatter) {
  const int64_t i = global_thread();
  if (i >= scatter.count) return;
  const int64_t key = sort_key(convert(number(scatter.first_target + i), scatter.targets.dtype));
  Number value = load(scatter.initial, i);
  for (int64_t next = lower_bound(scatter.targets, scatter.source_count, key);
       next < scatter.source_count && sort_key(load(scatter.targets, next)) == key; ++next) {
    const Number source = load(scatter.sources, load(scatter.order, next).integer);
    value = scatter.accumulates ? plus(value, source) : source;
  }
  store(scatter.output, i, value);
}

}  // namespace

TENSORSIFT_KERNEL(Gather)
TENSORSIFT_KERNEL(Search)
TENSORSIFT_KERNEL(Scatter)

}  // namespace tensorsift::cuda
