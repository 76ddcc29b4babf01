#include "cuda/toolkit/radix_sort.h"

#include <cub/device/device_radix_sort.cuh>

namespace tensorsift::cuda {

cudaError_t radix_sort(void* scratch, size_t& scratch_size, const int64_t* keys,
                       int64_t* sorted_keys, const int64_t* values, int64_t* sorted_values,
                       int64_t count, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortPairs(scratch, scratch_size, keys, sorted_keys, values,
                                         sorted_values, count, 0, 64, stream);
}

}  // namespace tensorsift::cuda
