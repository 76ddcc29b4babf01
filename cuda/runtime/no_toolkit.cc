// Stands in for cuda/toolkit/ in a build without nvcc.
#ifndef TENSORSIFT_HAS_TOOLKIT

#include "cuda/runtime/runtime.h"

namespace tensorsift::cuda {

engine::CudaStatus gpu_status() { return {.problem = "built without the CUDA toolkit"}; }

std::unique_ptr<Runtime> start_gpu() { end_with_cuda_error(gpu_status().problem); }

}  // namespace tensorsift::cuda

#endif
