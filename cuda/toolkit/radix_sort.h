#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace tensorsift::cuda {

// CUB's stable sort of pairs. With no `scratch`, it only sets `scratch_size`.
cudaError_t radix_sort(void* scratch, size_t& scratch_size, const int64_t* keys,
                       int64_t* sorted_keys, const int64_t* values, int64_t* sorted_values,
                       int64_t count, cudaStream_t stream);

}  // namespace tensorsift::cuda
