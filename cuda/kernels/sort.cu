// Stable sorts of rows.
#include "cuda/kernels/parameters.h"
#include "cuda/kernels/thread.h"

namespace tensorsift::cuda {
namespace {

struct Entry {
  int64_t key;
  int position;  // Breaks ties, which makes any sort stable.
};

struct Entries {
  Entry of[SortRows::kLongest];
};

TENSORSIFT_DEVICE int64_t directed_key(const View& input, int64_t element, bool descending) {
  const int64_t key = sort_key(load(input, element));
  return descending ? ~key : key;
}

// A bitonic network. The padding sorts last.
TENSORSIFT_DEVICE void run(const SortRows& sort) {
  Entry* entries = shared_memory<Entries>().of;
  const int64_t start = block_index() * sort.length;
  for (int i = thread_index(); i < sort.padded_length; i += block_threads()) {
    entries[i] = {
        i < sort.length ? directed_key(sort.input, start + i, sort.descending) : INT64_MAX, i};
  }
  barrier();
  for (int span = 2; span <= sort.padded_length; span *= 2) {
    for (int gap = span / 2; gap > 0; gap /= 2) {
      for (int pair = thread_index(); pair < sort.padded_length / 2; pair += block_threads()) {
        const int low = 2 * pair - (pair & (gap - 1));
        const Entry a = entries[low];
        const Entry b = entries[low + gap];
        const bool falls = a.key > b.key || (a.key == b.key && a.position > b.position);
        if (falls == ((low & span) == 0)) {
          entries[low] = b;
          entries[low + gap] = a;
        }
      }
      barrier();
    }
  }
  for (int i = thread_index(); i < sort.length; i += block_threads()) {
    store(sort.order, start + i, number(int64_t{entries[i].position}));
  }
}

TENSORSIFT_DEVICE void run(const SortPairs& pairs) {
  const int64_t i = global_thread();
  if (i >= pairs.count) return;
  store(pairs.keys, i, number(directed_key(pairs.input, i, pairs.descending)));
  store(pairs.positions, i, number(i % pairs.length));
}

}  // namespace

TENSORSIFT_KERNEL(SortRows)
TENSORSIFT_KERNEL(SortPairs)

}  // namespace tensorsift::cuda
